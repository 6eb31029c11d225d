#!/bin/busybox sh
# The guest's first process. If it ends, so does QEMU.
set -e
export PATH=/usr/sbin:/usr/bin:/sbin:/bin:/busybox
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t devtmpfs dev /dev
mount -t cgroup2 cgroup /sys/fs/cgroup
mount -t tmpfs run /run
mount --make-rshared /
modprobe -a virtio_net overlay veth

hostname -F /node/name
ip link set lo up
ip link set eth0 up
ip address add 10.96.0.15/24 dev eth0
ip route add default via 10.96.0.2
echo 1 >/proc/sys/net/ipv4/ip_forward
iptables -t nat -A POSTROUTING -s 10.244.0.0/24 -j MASQUERADE

# A pull, which nothing should ask for, would end at a closed port of the guest.
HTTP_PROXY=http://127.0.0.1:9 HTTPS_PROXY=http://127.0.0.1:9 containerd --config /guest/containerd.toml &
until [ -S /run/containerd/containerd.sock ]; do sleep 0.2; done
while read -r disk name; do
  ctr --timeout 0 --connect-timeout 2m --namespace k8s.io images import --base-name "$name" - <"$disk"
done </node/images

# The API server has no way in to fetch the controller's log, so it goes to the second serial port.
(
  until ls /var/log/pods/*/controller/0.log >/dev/null 2>&1; do sleep 1; done
  tail -n +1 -F /var/log/pods/*/controller/0.log >/dev/ttyS1
) &
kubelet --config /node/kubelet.json --kubeconfig /node/kubeconfig
