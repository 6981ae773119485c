package probe

import (
	"testing"

	"github.com/prometheus/procfs"
)

func TestWhoseReadOnlyItIs(t *testing.T) {
	mount := func(device, kind, own, super string) *procfs.MountInfo {
		return &procfs.MountInfo{MajorMinorVer: device, FSType: kind, Options: map[string]string{own: ""}, SuperOptions: map[string]string{super: ""}}
	}
	type mounts = []*procfs.MountInfo
	for name, c := range map[string]struct {
		mounts mounts
		want   bool
	}{
		"remounted after an error":      {mounts{mount("8:1", "ext4", "rw", "ro")}, true},
		"refuses, though it says rw":    {mounts{mount("8:1", "ext4", "rw", "rw")}, true},
		"bound read-only":               {mounts{mount("8:1", "ext4", "rw", "rw"), mount("8:1", "ext4", "ro", "rw")}, false},
		"bound read-only, and broken":   {mounts{mount("8:1", "xfs", "ro", "ro")}, true},
		"a share, mounted read-only":    {mounts{mount("8:1", "nfs4", "ro", "ro")}, false},
		"only another disk is affected": {mounts{mount("8:2", "ext4", "ro", "ro")}, false},
	} {
		if got := deviceRefuses(c.mounts, "8:1"); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
