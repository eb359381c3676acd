"""What the PTX must say, read without a GPU: LLVM drops some of it silently, and speed depends on the rest."""

from typing import ClassVar

from harness import BUILD, ProgramTest, main


class Ptx(ProgramTest):
    texts: ClassVar[dict[str, list[str]]] = {}

    def ptx(self, kernel: str, variant: str = "special") -> str:
        if variant not in self.texts:
            self.execute(BUILD / "tests/write_ptx", BUILD / "tests/cuda/kernels.spv", self.folder, "sm_90", variant)
            self.texts[variant] = [path.read_text() for path in self.folder.glob("*.ptx")]
        return next(text for text in self.texts[variant] if text.startswith(f"// {kernel}\n"))

    def test_atomics_keep_their_order_and_scope(self) -> None:
        steps = "atom.relaxed.cta.shared.add", "st.release.gpu", "ld.acquire.sys", "fence.sc.gpu", "atom.acquire.gpu"
        self.assertRegex(self.ptx("publish"), "(?s)" + ".*".join(steps))

    def test_only_aligned_pointers_get_wide_loads(self) -> None:
        self.assertIn("ld.global.v4", self.ptx("sum_four"))
        self.assertNotIn("ld.global.v", self.ptx("sum_four", "general"))

    def test_a_short_kernel_prefetches_and_one_with_a_loop_does_not(self) -> None:
        self.assertIn("prefetch.global.L2", self.ptx("add"))
        self.assertNotIn("prefetch", self.ptx("use_local_memory"))

    def test_neighbours_share_an_address_only_in_small_allocations(self) -> None:
        self.assertRegex(self.ptx("add_neighbours"), r"ld\.global.*\+4\]")
        self.assertNotRegex(self.ptx("add_neighbours", "general"), r"ld\.global.*\+4\]")

    def test_an_address_from_behind_a_guard_is_shared_only_as_a_true_sum(self) -> None:
        text = self.ptx("mark_beside_guarded")
        self.assertRegex(text, r"st\.global.*\+4\]")
        self.assertNotIn("or.b32", text)

    def test_the_lanes_of_a_collective_are_computed_and_not_left_to_the_hardware(self) -> None:
        for place in "after_early_return", "after_nested_return", "in_loop", "in_switch":
            self.assertNotIn("activemask", self.ptx(f"meet_{place}"), place)

    def test_a_column_is_walked_in_steps_only_in_small_allocations(self) -> None:
        special, general = self.ptx("sum_column"), self.ptx("sum_column", "general")
        self.assertLess(special.count("mul.wide"), general.count("mul.wide"))

    def test_only_a_loop_that_gathers_gets_more_registers(self) -> None:
        self.assertIn(".minnctapersm 8", self.ptx("sum_chosen"))
        self.assertNotIn(".minnctapersm", self.ptx("sum_column"))

    def test_a_chain_of_choices_has_no_branch(self) -> None:
        self.assertNotIn("bra", self.ptx("grade"))

    def test_a_loop_around_a_barrier_is_unrolled_for_the_group_size(self) -> None:
        self.assertEqual(self.ptx("add_pairs").count("bar.sync"), 7)

    def test_only_a_read_only_image_goes_through_the_texture_units(self) -> None:
        self.assertIn("tex.2d", self.ptx("read_constant_image"))
        self.assertNotIn("tex.2d", self.ptx("read_changing_image"))

    def test_a_kernel_waits_for_the_previous_one_before_it_touches_memory(self) -> None:
        text = self.ptx("add")
        self.assertLess(text.index("griddepcontrol.wait"), text.index("ld.global"))


if __name__ == "__main__":
    main()
