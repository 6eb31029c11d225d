"""A kubelet and containerd in an emulated machine, whose only way out is to the test's own API server."""

import json
import shlex
import shutil
from pathlib import Path

from building import cached, debian_files, emptied, run

from nodesmith._local import programs
from nodesmith._local.processes import Process

FILES = Path(__file__).with_name("guest")
PACKAGES = (
    "busybox-static,containerd,containernetworking-plugins,iptables,libstdc++6,mount,runc,"
    "linux-image-cloud-amd64"
)
# What the disk needs, in the order of loading.
MODULES = (
    "virtio_ring",
    "virtio",
    "virtio_pci_modern_dev",
    "virtio_pci_legacy_dev",
    "virtio_pci",
    "virtio_blk",
)
# That of the Service `kubernetes`, so that pods need no kube-proxy.
API_SERVER = "10.96.0.1:443"


def machine_files():
    """A folder with `disk.img`, `vmlinuz`, and `initramfs`, which lacks only a node's settings."""
    kubelet = programs.find("kubelet")
    sources = [Path(__file__), *sorted(FILES.iterdir())]
    inputs = "".join([str(kubelet), *(source.read_text() for source in sources)])
    return cached("machine", inputs, lambda folder: build_machine(folder, kubelet))


def build_machine(folder, kubelet):
    root = folder / "root"
    shutil.copytree(debian_files("guest-packages", PACKAGES), root, symlinks=True)
    [kernel] = (root / "boot").glob("vmlinuz-*")
    busybox = root / "bin/busybox"
    run(busybox, "depmod", "-b", root, kernel.name.removeprefix("vmlinuz-"))
    kernel.rename(folder / "vmlinuz")

    # What the packages' scripts would have set up.
    for name in ("busybox", "dev", "proc", "run", "sys", "tmp", "var/log"):
        (root / name).mkdir(parents=True, exist_ok=True)
    for applet in ["sh", "hostname", "ip", "ls", "modprobe", "sleep", "tail"]:
        (root / "busybox" / applet).symlink_to("/bin/busybox")
    for link, target in {"sbin/modprobe": "/bin/busybox", "usr/sbin/iptables": "iptables-legacy"}.items():
        (root / link).unlink(missing_ok=True)
        (root / link).symlink_to(target)
    (root / "etc/passwd").write_text("root:x:0:0::/root:/busybox/sh\n")
    (root / "etc/hosts").write_text("127.0.0.1 localhost\n")
    (root / "etc/resolv.conf").write_text("")
    (root / "etc/machine-id").write_text("0123456789abcdef" * 2 + "\n")
    shutil.copy(kubelet, root / "usr/bin")
    shutil.copytree(FILES, root / "guest")
    run("mke2fs", "-q", "-t", "ext4", "-d", root, folder / "disk.img", "2G")

    initramfs = folder / "initramfs"
    modules = emptied(initramfs / "modules")
    for order, name in enumerate(MODULES):
        [module] = (root / "lib/modules").rglob(f"{name}.ko")
        shutil.copy(module, modules / f"{order}-{name}.ko")
    shutil.copy(busybox, initramfs)
    shutil.copy(FILES / "initramfs.sh", initramfs / "init")
    shutil.rmtree(root)


def write_settings(folder, name, plane, taints):
    (folder / "name").write_text(name)
    shutil.copy(plane.folder / "tls.crt", folder)
    kubeconfig = json.loads(plane.kubeconfig.read_text())
    kubeconfig["clusters"][0]["cluster"] = {
        "server": f"https://{API_SERVER}",
        "certificate-authority": "tls.crt",
    }
    kubeconfig["users"][0]["user"] = {"token": plane.node_tokens[name]}
    (folder / "kubeconfig").write_text(json.dumps(kubeconfig))
    settings = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "cgroupDriver": "cgroupfs",
        "registerWithTaints": taints,
        "resolvConf": "",
        "makeIPTablesUtilChains": False,
        "imageGCHighThresholdPercent": 100,
    }
    (folder / "kubelet.json").write_text(json.dumps(settings))


class Guest(Process):
    """`images` are OCI archives, by name. Its console is in `log`, and the controller's log in `pod_log`."""

    def __init__(self, name, machine, plane, images, taints=()):
        folder = emptied(plane.folder / name)
        initramfs = shutil.copytree(machine / "initramfs", folder / "initramfs")
        settings = emptied(initramfs / "node")
        write_settings(settings, name, plane, list(taints))
        disks = (f"/dev/vd{letter} {image}\n" for letter, image in zip("bcde", images, strict=False))
        (settings / "images").write_text("".join(disks))
        run("sh", "-c", "find . | cpio --create --format=newc >../initrd", cwd=initramfs)

        self.pod_log = folder / "pod.log"
        forward = shlex.join([str(machine / "initramfs/busybox"), "nc", "127.0.0.1", str(plane.port)])
        options = [
            *("-accel", "tcg", "-cpu", "qemu64", "-smp", "1", "-m", "2048"),
            *("-nodefaults", "-display", "none", "-no-reboot"),
            *("-kernel", machine / "vmlinuz", "-initrd", "initrd"),
            *("-append", "console=ttyS0 quiet panic=-1 mitigations=off"),
            *("-serial", "stdio", "-serial", "file:pod.log"),
            *("-device", "virtio-net-pci,netdev=net,romfile="),
            # restrict=on leaves the guest this one forward.
            *(
                "-netdev",
                f"user,id=net,restrict=on,ipv6=off,net=10.96.0.0/24,guestfwd=tcp:{API_SERVER}-cmd:{forward}",
            ),
        ]
        for disk in (machine / "disk.img", *images.values()):
            options += ["-drive", f"file={disk},format=raw,if=virtio,snapshot=on"]
        super().__init__(["qemu-system-x86_64", *options], folder / "console.log")
