#!/busybox sh
# Mounts the disk, copies this node's settings onto it, and hands over.
set -e
/busybox mkdir -p /dev /new
/busybox mount -t devtmpfs dev /dev
for module in /modules/*; do /busybox insmod "$module"; done
until [ -b /dev/vda ]; do /busybox sleep 0.1; done
/busybox mount -t ext4 /dev/vda /new
/busybox cp -r /node /new/
exec /busybox switch_root /new /guest/init.sh
