"""No library asks the C library for memory in a way that ends the process if there is none."""

from harness import BUILD, ProgramTest, main


class Libraries(ProgramTest):
    def test_none_has_a_thread_local_variable(self) -> None:
        """In a library that is opened at run time, one is allocated at its first use."""
        libraries = sorted(BUILD.glob("lib/lib*.so.1"))
        self.assertGreaterEqual(len(libraries), 4)
        for library in libraries:
            segments = self.execute("readelf", "--program-headers", "--wide", library, LC_ALL="C").stdout
            self.assertRegex(segments, r"\n +LOAD ")
            self.assertNotRegex(segments, r"\n +TLS ", f"{library.name} must use base/per_thread.h")


if __name__ == "__main__":
    main()
