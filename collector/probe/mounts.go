package probe

import (
	"fmt"
	"slices"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// localFileSystems have one state for all who mount them. A network's can be read-only for one client alone.
var localFileSystems = []string{"ext3", "ext4", "xfs", "btrfs", "tmpfs"}

// readOnlyForAll reports whether a folder that refused a write as read-only refuses the server's too.
func readOnlyForAll(folder unix.Stat_t) bool {
	mounts, _ := procfs.GetMounts() // with no list, the answer is no
	device := uint64(folder.Dev)    //nolint:unconvert // its type differs by platform
	return deviceRefuses(mounts, fmt.Sprintf("%d:%d", unix.Major(device), unix.Minor(device)))
}

// deviceRefuses reports whether the file system itself is read-only, or else no mount of it explains a refusal.
func deviceRefuses(mounts []*procfs.MountInfo, device string) (refuses bool) {
	for _, mount := range mounts {
		if mount.MajorMinorVer != device || !slices.Contains(localFileSystems, mount.FSType) {
			continue
		}
		if _, whole := mount.SuperOptions["ro"]; whole {
			return true
		}
		if _, onPurpose := mount.Options["ro"]; onPurpose {
			return false
		}
		refuses = true
	}
	return refuses
}
