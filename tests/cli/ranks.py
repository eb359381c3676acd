"""The MPI example, under Debian's MPICH."""

import os
import shutil
import subprocess
import time

from harness import BUILD, ProgramTest, main

HALO = BUILD / "examples/halo"
LINK_SECONDS, RUN_SECONDS = 30, 300
MPIEXEC = "mpiexec.mpich"
# Known only inside the test's own namespaces.
ADDRESSES = "192.0.2.1", "192.0.2.2"


class Ranks(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        if not HALO.exists() or not shutil.which(MPIEXEC):
            self.skipTest("it needs the packages mpich and libmpich-dev")

    def assert_correct(self, ranks: int, *command: object, **settings: str) -> str:
        output = self.execute(*command, "-n", ranks, HALO, status=0, MPIEXEC_TIMEOUT=RUN_SECONDS, **settings).stdout
        self.assertEqual(output.count("result correct"), ranks, output)
        return output

    def create_linked_namespaces(self) -> list[str]:
        """Gives their names, each of which ends in its address."""
        names = [f"sealevel-{os.getpid()}-{address}" for address in ADDRESSES]
        for name in names:
            if not shutil.which("ip") or subprocess.run(["ip", "netns", "add", name], capture_output=True).returncode:
                self.skipTest("it needs iproute2, and the right to make network namespaces")
            self.addCleanup(self.execute, "ip", "netns", "delete", name)
        self.execute(*f"ip link add link0 netns {names[0]} type veth peer name link0 netns {names[1]}".split())
        for name, address in zip(names, ADDRESSES):
            for step in f"address add {address}/24 dev link0", "link set link0 up", "link set lo up":
                self.execute("ip", "-netns", name, *step.split())
        # The kernel takes up to a second to mark a link as running, and UCX ignores it until then.
        deadline = time.monotonic() + LINK_SECONDS
        while not all(
            "state UP" in self.execute("ip", "-netns", name, "link", "show", "link0").stdout for name in names
        ):
            self.assertLess(time.monotonic(), deadline, "the link stays down")
        return names

    def test_one_rank_and_an_uneven_split_match_the_host(self) -> None:
        for ranks in 1, 7:
            self.assert_correct(ranks, MPIEXEC, "-localhost", "127.0.0.1", "-hosts", "127.0.0.1", UCX_TLS="self,sm")

    def test_four_ranks_over_two_network_namespaces(self) -> None:
        if not os.environ.get("SEALEVEL_TEST_NAMESPACES"):
            self.skipTest("it adds network namespaces to the system: ask for it with SEALEVEL_TEST_NAMESPACES=1")
        names = self.create_linked_namespaces()
        launcher = self.folder / "launcher"
        prefix = names[0].removesuffix(ADDRESSES[0])
        launcher.write_text(f'#!/bin/sh\nhost=$1\nshift\nexec ip netns exec "{prefix}$host" sh -c "$*"\n')
        launcher.chmod(0o700)
        hosts = ",".join(f"{address}:2" for address in ADDRESSES)
        options = "-launcher", "rsh", "-launcher-exec", launcher, "-localhost", ADDRESSES[0], "-hosts", hosts
        output = self.assert_correct(
            4, "ip", "netns", "exec", names[0], MPIEXEC, *options, UCX_TLS="self,tcp", UCX_NET_DEVICES="link0"
        )
        self.assertEqual(output.count("(1 on its machine)"), 2)


if __name__ == "__main__":
    main()
