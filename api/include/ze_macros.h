/* The macros that the Level Zero headers are written with. SPDX-License-Identifier: MIT */
#pragma once

#ifndef ZE_MAKE_VERSION
#define ZE_MAKE_VERSION(major, minor) (((major) << 16) | ((minor) & 0xffff))
#endif
#ifndef ZE_MAJOR_VERSION
#define ZE_MAJOR_VERSION(version) ((version) >> 16)
#endif
#ifndef ZE_MINOR_VERSION
#define ZE_MINOR_VERSION(version) ((version) & 0xffff)
#endif
#ifndef ZE_BIT
#define ZE_BIT(index) (1 << (index))
#endif

#ifndef ZE_APICALL
#ifdef _WIN32
#define ZE_APICALL __cdecl
#else
#define ZE_APICALL
#endif
#endif

#ifndef ZE_CALLBACK_CONV
#ifdef _WIN32
#define ZE_CALLBACK_CONV __stdcall
#else
#define ZE_CALLBACK_CONV
#endif
#endif

#ifndef ZE_DLLEXPORT
#if defined(_WIN32)
#define ZE_DLLEXPORT __declspec(dllexport)
#elif defined(__GNUC__)
#define ZE_DLLEXPORT __attribute__((visibility("default")))
#else
#define ZE_DLLEXPORT
#endif
#endif

#ifndef ZE_APIEXPORT
#define ZE_APIEXPORT ZE_DLLEXPORT
#endif
