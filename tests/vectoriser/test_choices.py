"""The compiler picks the cheap form of each kind of access. Other suites check that the results are right."""

import re

from harness import BUILD, ProgramTest, main


class Choices(ProgramTest):
    def compile(self, kernel, *options):
        """The kernel's lanes, and the first word of each remark."""
        compiler, module = BUILD / "libexec/sealevel/sealevel-compiler", BUILD / "tests/vectoriser/choices.spv"
        done = self.execute(compiler, "--kernel", kernel, *options, module)
        lanes = int(re.search(r"for (\d+) lanes", done.stdout)[1])
        return lanes, {line.partition(":")[0] for line in done.stderr.splitlines()}

    def assert_vector_code(self, kernel, remarks=(), *options):
        lanes, found = self.compile(kernel, *options)
        self.assertGreaterEqual(lanes, 8)
        self.assertEqual(found, set(remarks))

    def test_consecutive_accesses_need_no_gather(self):
        self.assert_vector_code("tiles", (), "--group-size", "16,16,1")

    def test_a_bounds_check_leaves_them_consecutive(self):
        self.assert_vector_code("bounded")

    def test_the_loop_around_a_rounded_range_leaves_them_consecutive(self):
        self.assert_vector_code("rounded")

    def test_small_structs_move_as_vectors(self):
        self.assert_vector_code("triples")

    def test_a_private_array_at_a_uniform_index_is_a_vector(self):
        self.assert_vector_code("private_array")

    def test_math_runs_in_lanes(self):
        self.assert_vector_code("mathematics")

    def test_lanes_combine_their_atomics_on_one_address(self):
        self.assert_vector_code("one_counter")

    def test_an_indirect_load_is_reported(self):
        self.assertIn(self.compile("indirect")[1], ({"gather"}, {"lane by lane"}))

    def test_an_indirect_vector_is_loaded_whole(self):
        self.assert_vector_code("indirect_vectors", ["transposed"])

    def test_rows_are_read_in_stretches(self):
        self.assert_vector_code("row_sums", ["transposed"])

    def test_the_reference_mode_has_one_lane(self):
        self.assertEqual(self.compile("tiles", "--architecture", "scalar", "--group-size", "16,16,1"), (1, set()))


if __name__ == "__main__":
    main()
