#include "fixture.h"

#define FORMAT(layout, type, x, y, z, w)                                                        \
    {ZE_IMAGE_FORMAT_LAYOUT_##layout, ZE_IMAGE_FORMAT_TYPE_##type, ZE_IMAGE_FORMAT_SWIZZLE_##x, \
     ZE_IMAGE_FORMAT_SWIZZLE_##y,     ZE_IMAGE_FORMAT_SWIZZLE_##z, ZE_IMAGE_FORMAT_SWIZZLE_##w}
#define PLAIN(layout, type) FORMAT(layout, type, R, G, B, A)

typedef ze_image_handle_t image_t;

static const ze_image_format_t one_float = PLAIN(32, FLOAT), one_byte = PLAIN(8, UINT);

static ze_image_desc_t describe(ze_image_type_t type, ze_image_format_t format, uint32_t x, uint32_t y, uint32_t z)
{
    return (ze_image_desc_t){STYPE(IMAGE_DESC), .flags = ZE_IMAGE_FLAG_KERNEL_WRITE,
                             .type = type,      .format = format,
                             .width = x,        .height = y,
                             .depth = z,        .arraylevels = z};
}

static image_t new_image(ze_image_desc_t desc, const void *texels)
{
    image_t image;
    assert_ok(zeImageCreate(fixture.context, fixture.device, &desc, &image));
    assert_ok(zeCommandListAppendImageCopyFromMemory(new_synchronous_list(), image, texels, NULL, NULL, 0, NULL));
    return image;
}

static void take_texels(image_t image, void *texels)
{
    assert_ok(zeCommandListAppendImageCopyToMemory(new_synchronous_list(), texels, image, NULL, NULL, 0, NULL));
    assert_ok(zeImageDestroy(image));
}

/* A texel, and the colour that it reads as. Writing `written` gives it too. */
struct texel_case {
    ze_image_format_t format;
    size_t size;
    uint32_t texel[4];
    union {
        float floats[4];
        int32_t integers[4];
    } read, written;
};

static void check_texel(const struct texel_case *c, kernel_t read, kernel_t write)
{
    enum { LAST = 3 }; /* of 2 x 2 */
    char expected[4 * sizeof c->texel] = {0};
    char texels[sizeof expected] = {0};
    memcpy(expected + LAST * c->size, c->texel, c->size);
    image_t image = new_image(describe(ZE_IMAGE_TYPE_2D, c->format, 2, 2, 0), texels);
    set_argument(write, 1, image);
    set_argument(read, 1, image);
    void *colour = memcpy(zeroed(sizeof c->written), &c->written, sizeof c->written);
    run_once(write, colour);
    run_once(read, colour);
    take_texels(image, texels);
    assert_memory_equal(texels, expected, sizeof expected);
    assert_memory_equal(colour, &c->read, sizeof c->read);
}

DEVICE_TEST(float_colours_are_rounded_clamped_and_swizzled_into_each_format)
{
    static const struct texel_case cases[] = {
        {PLAIN(8_8_8_8, UNORM), 4, {0xff0080ff}, {{1, 128 / 255.0f, 0, 1}}, {{7, 0.5f, -1, 1}}},
        {FORMAT(8_8_8_8, UNORM, B, G, R, 1), 4, {0x00ff3300}, {{1, 0.2f, 0, 1}}, {{1, 0.2f, 0, 0.5f}}},
        {FORMAT(8, UNORM, R, R, R, 0), 1, {0x33}, {{0.2f, 0.2f, 0.2f, 0}}, {{0.2f, 1, 1, 1}}},
        {PLAIN(8_8_8, UNORM), 3, {0xff3300}, {{0, 0.2f, 1, 1}}, {{0, 0.2f, 1, 0}}},
        {PLAIN(16_16, SNORM), 4, {0x40008001}, {{-1, 16384 / 32767.0f, 0, 1}}, {{-2, 0.5f, 9, 9}}},
        {PLAIN(5_6_5, UNORM), 2, {0xf81f}, {{1, 0, 1, 1}}, {{1, 0, 1, 0}}},
        {PLAIN(10_10_10_2, UNORM), 4, {0x400ffc00}, {{0, 1, 0, 1 / 3.0f}}, {{0, 1, 0, 0.4f}}},
        {PLAIN(11_11_10, FLOAT), 4, {0x3c0 | 0x1c0U << 22}, {{1, 0, 0.5f, 1}}, {{1, -3, 0.5f, 0}}},
        {PLAIN(16_16_16, FLOAT), 6, {0xc0003c00, 0x7bff}, {{1, -2, 65504, 1}}, {{1.0001f, -2, 65504, 0}}},
        {PLAIN(32_32_32_32, FLOAT),
         16,
         {0x3f800000, 0, 0xbf000000, 0x40000000},
         {{1, 0, -0.5f, 2}},
         {{1, 0, -0.5f, 2}}},
    };
    module_t module = new_module("images");
    for (size_t i = 0; i < COUNT(cases); i++)
        check_texel(&cases[i], kernel_in(module, "read_floats"), kernel_in(module, "write_floats"));
}

DEVICE_TEST(integer_colours_saturate_and_keep_their_sign)
{
    static const struct texel_case cases[] = {
        {PLAIN(8_8, SINT), 2, {0x7f80}, {.integers = {-128, 127, 0, 1}}, {.integers = {-999, 999, 5, 5}}},
        {PLAIN(16_16_16_16, UINT), 8, {0xffff0001, 3}, {.integers = {1, 65535, 3, 0}}, {.integers = {1, 70000, 3, 0}}},
        {PLAIN(32_32_32, SINT), 12, {1, 0xfffffffe, 3}, {.integers = {1, -2, 3, 1}}, {.integers = {1, -2, 3, 4}}},
    };
    module_t module = new_module("images");
    for (size_t i = 0; i < COUNT(cases); i++)
        check_texel(&cases[i], kernel_in(module, "read_integers"), kernel_in(module, "write_integers"));
}

DEVICE_TEST(samplers_address_and_filter_a_row)
{
    enum { PLACES = 5 };
    static const float row[] = {10, 20, 40, 80}, places[PLACES] = {-0.25f, 0.25f, 1.75f, 4.25f, 6.75f};
    static const struct {
        ze_sampler_address_mode_t mode;
        float nearest[PLACES], linear[PLACES];
    } cases[] = {
        {ZE_SAMPLER_ADDRESS_MODE_CLAMP, {10, 10, 20, 80, 80}, {10, 10, 25, 80, 80}},
        {ZE_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER, {0, 10, 20, 0, 0}, {2.5f, 7.5f, 25, 20, 0}},
        {ZE_SAMPLER_ADDRESS_MODE_REPEAT, {80, 10, 20, 10, 40}, {62.5f, 27.5f, 25, 27.5f, 50}},
        {ZE_SAMPLER_ADDRESS_MODE_MIRROR, {10, 10, 20, 80, 20}, {10, 10, 25, 80, 17.5f}},
    };
    image_t image = new_image(describe(ZE_IMAGE_TYPE_1D, one_float, COUNT(row), 0, 0), row);
    kernel_t kernel = kernel_in(new_module("images"), "sample_row");
    assert_ok(zeKernelSetGroupSize(kernel, PLACES, 1, 1));
    set_argument(kernel, 1, image);
    float *values = zeroed(sizeof places);
    for (size_t i = 0; i < 4 * COUNT(cases); i++) {
        ze_sampler_desc_t desc = {STYPE(SAMPLER_DESC), .addressMode = cases[i / 4].mode, .isNormalized = i & 1,
                                  .filterMode = i & 2 ? ZE_SAMPLER_FILTER_MODE_LINEAR : ZE_SAMPLER_FILTER_MODE_NEAREST};
        ze_sampler_handle_t sampler;
        assert_ok(zeSamplerCreate(fixture.context, fixture.device, &desc, &sampler));
        set_argument(kernel, 2, sampler);
        for (int k = 0; k < PLACES; k++)
            values[k] = desc.isNormalized ? places[k] / 4 : places[k];
        run_once(kernel, values);
        assert_memory_equal(values, i & 2 ? cases[i / 4].linear : cases[i / 4].nearest, sizeof places);
        assert_ok(zeSamplerDestroy(sampler));
    }
    assert_ok(zeImageDestroy(image));
}

DEVICE_TEST(a_volume_blends_in_depth_and_an_array_does_not)
{
    float texels[4][3][2];
    for (int z = 0; z < 4; z++)
        for (int y = 0; y < 3; y++)
            for (int x = 0; x < 2; x++)
                texels[z][y][x] = (float)(x + 10 * y + 100 * z);
    image_t volume = new_image(describe(ZE_IMAGE_TYPE_3D, one_float, 2, 3, 4), texels);
    image_t layers = new_image(describe(ZE_IMAGE_TYPE_2DARRAY, one_float, 2, 3, 4), texels);
    kernel_t kernel = kernel_in(new_module("images"), "sample_volume_and_layers");
    set_argument(kernel, 1, volume);
    set_argument(kernel, 2, layers);
    const float expected[] = {0.25f + 5 + 75, 0.25f + 5 + 100, 432, 4, 1};
    float *out = zeroed(sizeof expected);
    run_once(kernel, out);
    assert_memory_equal(out, expected, sizeof expected);
    assert_ok(zeImageDestroy(volume));
    assert_ok(zeImageDestroy(layers));
}

DEVICE_TEST(image_copies_keep_to_their_regions_and_pitches)
{
    image_t from = new_image(describe(ZE_IMAGE_TYPE_3D, one_byte, 3, 2, 2), "abcdefghijkl");
    image_t to = new_image(describe(ZE_IMAGE_TYPE_2D, one_byte, 4, 3, 0), "............");
    list_t list = new_synchronous_list();
    ze_image_region_t source = {1, 0, 1, 2, 2, 1}, target = {2, 1, 1, 2, 2, 0}, column = {2, 0, 0, 1, 2, 2};
    char text[] = "------------";
    assert_ok(zeCommandListAppendImageCopyToMemoryExt(list, text, from, &column, 2, 7, NULL, 0, NULL));
    assert_string_equal(text, "c-f----i-l--");
    assert_ok(zeCommandListAppendImageCopyRegion(list, to, from, &target, &source, NULL, 0, NULL));

    assert_refused(zeCommandListAppendImageCopy(list, to, from, NULL, 0, NULL), INVALID_ARGUMENT);
    target.originX = UINT32_MAX;
    assert_refused(zeCommandListAppendImageCopyFromMemory(list, to, text, &target, NULL, 0, NULL), INVALID_ARGUMENT);
    assert_refused(zeCommandListAppendImageCopyToMemory(list, zeroed(11), to, NULL, NULL, 0, NULL), INVALID_SIZE);
    take_texels(to, text);
    assert_string_equal(text, "......hi..kl");
    assert_ok(zeImageDestroy(from));
}

DEVICE_TEST(a_view_shares_its_images_texels)
{
    image_t image = new_image(describe(ZE_IMAGE_TYPE_2D, one_float, 1, 2, 0), "abcdefgh");
    ze_image_desc_t desc = describe(ZE_IMAGE_TYPE_2D, one_byte, 5, 2, 0);
    image_t view;
    assert_refused(zeImageViewCreateExt(fixture.context, fixture.device, &desc, image, &view), INVALID_ARGUMENT);
    desc.width = 2;
    assert_ok(zeImageViewCreateExt(fixture.context, fixture.device, &desc, image, &view));
    assert_ok(zeCommandListAppendImageCopyFromMemory(new_synchronous_list(), view, "1234", NULL, NULL, 0, NULL));
    assert_ok(zeImageDestroy(view));
    char text[9] = "";
    take_texels(image, text);
    assert_string_equal(text, "12cd34gh");
}

DEVICE_TEST(images_beyond_the_formats_and_limits_are_refused)
{
    ze_device_image_properties_t limits = {STYPE(DEVICE_IMAGE_PROPERTIES)};
    assert_ok(zeDeviceGetImageProperties(fixture.device, &limits));
    image_t image;
    ze_image_desc_t desc = describe(ZE_IMAGE_TYPE_2D, one_byte, limits.maxImageDims2D + 1, 1, 0);
    assert_refused(zeImageCreate(fixture.context, fixture.device, &desc, &image), UNSUPPORTED_SIZE);
    desc.width--;
    assert_ok(zeImageCreate(fixture.context, fixture.device, &desc, &image));
    assert_ok(zeImageDestroy(image));
    desc.format = (ze_image_format_t)PLAIN(NV12, UNORM);
    assert_refused(zeImageCreate(fixture.context, fixture.device, &desc, &image), UNSUPPORTED_IMAGE_FORMAT);
}
