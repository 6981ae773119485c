package fault

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
)

// Steps that act on processes and files.

func settle(s *Scene) error     { return s.Lab.WaitSettled() }
func killAll(s *Scene) error    { return s.Lab.Kill() }
func startAll(s *Scene) error   { return s.Lab.Start() }
func stopVictim(s *Scene) error { return s.Victim.Stop() }
func killVictim(s *Scene) error { return s.Victim.Kill() }
func cutOff(s *Scene) error     { return s.Victim.ChangeRoutePassword("new-secret") }
func cure(s *Scene) error       { return s.Cure() }

func freezeVictim(s *Scene) error {
	s.Cure = s.Victim.Thaw
	return s.Victim.Freeze()
}

// othersElect waits until the cluster works without the victim.
func othersElect(s *Scene) error { return natslab.WaitMetaLeader(s.others()...) }

// leader waits for a server to lead Stream. None does for a moment even as a lone copy leaves its old Raft group.
func (s *Scene) leader() (leader *natslab.Server, err error) {
	err = s.eventually(func(context.Context) (err error) {
		leader, err = s.Lab.Leader(Stream)
		return err
	})
	return leader, err
}

// pickLeader makes the leader of Stream the victim.
func pickLeader(s *Scene) error {
	leader, err := s.leader()
	if err == nil {
		s.Victim = leader
	}
	return err
}

// pickFollower makes a follower of Stream the victim.
func pickFollower(s *Scene) error {
	leader, err := s.leader()
	if err != nil {
		return err
	}
	s.Victim = s.Lab.Servers[(leader.Index+1)%len(s.Lab.Servers)]
	return nil
}

// pickBystander makes a server the victim that leads neither Stream nor the meta group.
func pickBystander(s *Scene) error {
	if err := pickFollower(s); err != nil {
		return err
	}
	jsz, err := s.Victim.Jsz()
	if leads(s.Victim, jsz.Meta) {
		s.Victim = s.Lab.Servers[(s.Victim.Index+1)%len(s.Lab.Servers)]
	}
	return err
}

// others lists every server but the victim.
func (s *Scene) others() (servers []*natslab.Server) {
	for _, server := range s.Lab.Servers {
		if server != s.Victim {
			servers = append(servers, server)
		}
	}
	return servers
}

func onOthers(do func(*natslab.Server) error) Step {
	return func(s *Scene) (err error) {
		for _, server := range s.others() {
			err = errors.Join(err, do(server))
		}
		return err
	}
}

func streamPath(server *natslab.Server, parts ...string) string {
	return filepath.Join(server.StreamDir(natslab.AppAccount, Stream), filepath.Join(parts...))
}

// removeAll removes what a pattern matches, which must be something.
func removeAll(pattern string) error {
	paths, err := filepath.Glob(pattern)
	if len(paths) == 0 {
		return errors.Join(fmt.Errorf("nothing matches %s", pattern), err)
	}
	for _, path := range paths {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return err
}

// remove removes a file or folder of Stream on the victim.
func remove(parts ...string) Step {
	return func(s *Scene) error { return removeAll(streamPath(s.Victim, parts...)) }
}

// halveBlock cuts a file of Stream's messages in half.
func halveBlock(name string) Step {
	return func(s *Scene) error {
		path := streamPath(s.Victim, "msgs", name)
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		return os.Truncate(path, info.Size()/2)
	}
}

// keepCopy stops the victim for long enough to copy a folder of Stream, for restoreCopy.
func keepCopy(folder string) Step {
	return steps(stopVictim, func(s *Scene) error {
		return os.CopyFS(filepath.Join(s.Lab.Dir, folder), os.DirFS(streamPath(s.Victim, folder)))
	}, startAll)
}

func restoreCopy(folder string) Step {
	return steps(remove(folder), func(s *Scene) error {
		return os.CopyFS(streamPath(s.Victim, folder), os.DirFS(filepath.Join(s.Lab.Dir, folder)))
	})
}

// dropIndex makes the server count what its blocks really hold. With the index,
// 2.10.22 goes on reporting the messages of a missing block. 2.9 has no such file.
func dropIndex(s *Scene) error { return os.RemoveAll(streamPath(s.Victim, "msgs", "index.db")) }
