package natslab

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// namespaceVariable tells a copy of the program why it was started.
const namespaceVariable = "NATSLAB_NAMESPACE"

// EnterNamespace runs the program again in a user and mount namespace of its
// own, and exits with that run's status. There it returns nil, and the program
// and its children share mounts that need no root and vanish with them. File
// permissions bind there too, even if root started the program.
//
// Call it first in main or TestMain. Where the kernel allows no such namespace,
// it says why and the program goes on as it was.
func EnterNamespace() error {
	switch os.Getenv(namespaceVariable) {
	case "inside":
		return nil
	case "trial":
		// Some kernels grant the namespace and then refuse mounts in it.
		if err := unix.Mount("tmpfs", os.TempDir(), "tmpfs", 0, ""); err != nil {
			fmt.Print("mount: ", err)
			os.Exit(1)
		}
		os.Exit(0)
	}
	if output, err := inNamespace("trial").CombinedOutput(); err != nil {
		return fmt.Errorf("no user and mount namespace: %w %s", err, output)
	}

	runtime.LockOSThread() // the parent-death signal is tied to this thread
	defer runtime.UnlockOSThread()
	cmd := inNamespace("inside")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Start(); err != nil {
		return err
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	go func() {
		for sig := range signals {
			_ = cmd.Process.Signal(sig)
		}
	}()
	_ = cmd.Wait() // the status is passed on as it is
	os.Exit(cmd.ProcessState.ExitCode())
	return nil
}

func inNamespace(purpose string) *exec.Cmd {
	const user = 1000 // any but 0, which would pass every permission check
	cmd := exec.Command("/proc/self/exe")
	cmd.Args = os.Args
	cmd.Env = append(os.Environ(), namespaceVariable+"="+purpose)
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: user, HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: user, HostID: os.Getgid(), Size: 1}},
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN},
		Pdeathsig:   syscall.SIGKILL,
	}
	return cmd
}

// CanMount is true once EnterNamespace has succeeded.
func CanMount() bool { return os.Getenv(namespaceVariable) == "inside" }

// mountStore mounts over the store, and returns what takes that mount away.
func (s *Server) mountStore(source, kind string, flags uintptr, data string) (func() error, error) {
	if !CanMount() {
		return nil, errors.New("mounting needs natslab.EnterNamespace to have succeeded")
	}
	if err := unix.Mount(source, s.StoreDir, kind, flags, data); err != nil {
		return nil, fmt.Errorf("mounting on %s: %w", s.StoreDir, err)
	}
	return s.lab.undoOnce(func() error { return unix.Unmount(s.StoreDir, unix.MNT_DETACH) }), nil
}

// MakeStoreReadOnly covers the store with a read-only mount of itself. Files
// that the server has open go on working, as they may on a failing volume.
func (s *Server) MakeStoreReadOnly() (cure func() error, err error) {
	var before unix.Statfs_t
	if err := unix.Statfs(s.StoreDir, &before); err != nil {
		return nil, err
	}
	if cure, err = s.mountStore(s.StoreDir, "", unix.MS_BIND, ""); err != nil {
		return nil, err
	}
	// A user namespace may not drop these, and a remount drops what it does not repeat.
	locked := uintptr(before.Flags) & (unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC)
	return cure, unix.Mount("", s.StoreDir, "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY|locked, "")
}

// UseSmallDisk puts the store on a 16 MiB file system, for FillStore. Call it before Start.
func (s *Server) UseSmallDisk() error {
	_, err := s.mountStore("tmpfs", "tmpfs", 0, fmt.Sprint("size=", smallDisk))
	return err
}
