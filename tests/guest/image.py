"""What the guest boots: Debian's kernel, and an initramfs of BusyBox, a few modules and `init`."""
import fcntl
import lzma
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

PACKAGE = os.environ.get("PROBEWIRE_GUEST_KERNEL", "linux-image-amd64")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "probewire-guest"

# In the order of loading. A kernel may have some of them built in.
BOOT_MODULES = ["virtio_ring", "virtio", "virtio_pci_legacy_dev", "virtio_pci_modern_dev",
                "virtio_pci", "netfs", "fscache", "9pnet", "9pnet_virtio", "9p", "fuse"]
SPARE_MODULES = ["brd", "dummy", "loop"]


def output_of(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def download(folder: Path) -> Path:
    """The package that PACKAGE stands for. It is never installed, so none of its hooks run."""
    # The machine's own lists may be absent, or name a kernel that the archive has dropped.
    (folder / "lists/partial").mkdir(parents=True)
    options = ["-qq", "-o", f"Dir::State::Lists={folder}/lists", "-o", f"Dir::Cache={folder}",
               "-o", "Acquire::Languages=none", "-o", "APT::Sandbox::User=root"]
    # A source that fails need not be the kernel's.
    subprocess.run(["apt-get", *options, "update"], check=False)
    named = re.search(r"Depends: (linux-image-\S+)",
                      output_of("apt-cache", *options, "depends", PACKAGE))
    output_of("apt-get", *options, "download", named[1] if named else PACKAGE, cwd=folder)
    return next(folder.glob("*.deb"))


def unpack(package: Path, folder: Path) -> None:
    folder.mkdir()
    with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", package], stdout=subprocess.PIPE) as deb, \
            tarfile.open(fileobj=deb.stdout, mode="r|") as archive:
        for member in archive:
            name = re.sub(r"^vmlinuz-.*", "vmlinuz", Path(member.name).name)
            wanted = name.partition(".ko")[0] in ["vmlinuz", *BOOT_MODULES, *SPARE_MODULES]
            if wanted and member.isfile() and (file := archive.extractfile(member)):
                content = lzma.decompress(file.read()) if name.endswith(".xz") else file.read()
                (folder / name.removesuffix(".xz")).write_bytes(content)


def kernel_folder() -> Path:
    """Holds `vmlinuz` and the modules. The first call on a machine downloads them."""
    folder = CACHE / PACKAGE
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{PACKAGE}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
                unpack(download(Path(scratch)), Path(scratch, "kernel"))
                Path(scratch, "kernel").rename(folder)
    return folder


def write_initramfs(path: Path, shares: dict[str, Path]) -> None:
    """`shares` names the host's folders that `init` mounts, by their tags."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        root.chmod(0o755)
        shutil.copy(Path(__file__).with_name("init"), root)
        shutil.copy("/bin/busybox", root)
        shutil.copytree(kernel_folder(), root / "modules", ignore=shutil.ignore_patterns("vmlinuz"))
        present = [name for name in BOOT_MODULES if (root / f"modules/{name}.ko").exists()]
        (root / "modules/boot").write_text("".join(f"{name}\n" for name in present))
        (root / "shares").write_text("".join(f"{tag} {at}\n" for tag, at in shares.items()))
        names = "".join(f"{file.relative_to(root)}\n" for file in sorted(root.rglob("*")))
        subprocess.run(["cpio", "--create", "--quiet", "--format=newc", "--owner=0:0", "-O", path],
                       input=names, text=True, cwd=root, check=True)
