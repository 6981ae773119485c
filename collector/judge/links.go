package judge

import (
	"slices"
	"strings"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/ledger"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// linkReads is what the judge keeps of one mirror or source between rounds.
type linkReads struct {
	// read is that of the copy, and grew the round in which its last sequence was first seen.
	read, grew       time.Time
	seq, previousSeq uint64
	// originCreated identifies the origin that was last seen to have seq.
	originCreated snapshot.Time
	// proven is the origin that a mirror was seen to match to the nanosecond, which makes a guess certain.
	proven ledger.StreamKey
	// origin is the server that leads the origin, if it is in sight.
	origin *server
}

func linkName(link snapshot.Link) string { return link.API + " " + link.Name + " " + link.Filter }

// describeLinks sets each mirror or source beside its origin, and moves its mark.
func (j *Judge) describeLinks(s *stream, subject *invariant.Stream) []invariant.Link {
	if subject.Leader == nil || len(subject.Leader.Links) == 0 {
		return nil
	}
	remembered := s.memory != nil && subject.Continues()
	links := make([]invariant.Link, len(subject.Leader.Links))
	reads, marks, changed := map[string]linkReads{}, map[string]invariant.LinkMark{}, false
	for i, told := range subject.Leader.Links {
		link, name := &links[i], linkName(told)
		link.Link, link.Config = told, originConfig(subject.Config, told)
		seen := s.links[name]
		seen.origin = nil
		if origin, guessed := j.originOf(s, told); origin != nil && origin.tellsItsEnd() {
			link.Origin, seen.origin = &origin.leader.State, origin.leader.server
			link.OriginCreated, link.OriginReplicated = origin.leader.Created, len(origin.leader.Peers) > 0
			if own := subject.Leader.State; told.Mirror && own.Messages > 0 && own.Last == link.Origin.Last && own.LastTime == link.Origin.LastTime {
				seen.proven = origin.key
			}
			link.OriginIsLater = !origin.leader.read.Before(seen.grew)
			link.Guessed = guessed && seen.proven != origin.key
			if link.Origin.Last >= told.Seq {
				seen.originCreated = origin.leader.Created
			}
			link.SameOrigin = seen.originCreated == origin.leader.Created
		}
		if remembered {
			link.Mark = s.memory.Links[name]
		}
		if !seen.read.Equal(s.leader.read) {
			seen.read, seen.seq, seen.previousSeq = s.leader.read, told.Seq, seen.seq
			if subject.Leader.State.Last != link.Mark.CopyLast {
				seen.grew = j.Now
			}
			if next := link.NextMark(subject); next != link.Mark {
				link.Mark, changed = next, true
			}
		}
		link.PreviousSeq = seen.previousSeq
		reads[name], marks[name] = seen, link.Mark
	}
	s.links = reads
	if changed && remembered {
		s.memory.Links = marks
		j.ledger.StreamChanged(s.key)
	}
	return links
}

// tellsItsEnd reports whether a copy can be measured against the stream's last sequence.
// An empty mirror's falls back under each new leader, until that has reached its own origin.
func (s *stream) tellsItsEnd() bool {
	if s.leader == nil || s.setAside() {
		return false
	}
	return s.config == nil || !s.config.Mirrors() || s.leader.State.Messages > 0 || len(s.leader.Peers) == 0
}

// originConfig finds a link's configuration. Several sources can share one origin; each then has a filter.
func originConfig(config *snapshot.StreamConfig, link snapshot.Link) snapshot.Origin {
	found := snapshot.Origin{Filtered: true}
	if i := slices.IndexFunc(config.Origins, func(o snapshot.Origin) bool { return o.Name == link.Name && o.API == link.API }); i >= 0 {
		found = config.Origins[i]
	}
	found.Filtered = found.Filtered || link.Filter != "" && link.Filter != ">"
	return found
}

// originOf finds the stream that a link copies. Through an import, only the name hints at which that is.
func (j *Judge) originOf(s *stream, link snapshot.Link) (origin *stream, guessed bool) {
	key := ledger.StreamKey{System: s.key.System, Account: s.key.Account, Name: link.Name}
	if link.API == "" {
		return j.streams[key], false
	}
	if sys := j.systemAt(link.API); sys != nil {
		// Accounts are joined across a leaf node under any two names.
		key.System = sys.name
		if candidates := j.named(key); len(candidates) == 1 {
			return candidates[0], candidates[0].key != key && !sys.oneAccount()
		}
		return j.streams[key], true
	}
	if strings.HasPrefix(link.API, "$JS.") && strings.Count(link.API, ".") == 2 && s.leader.server.latest().Server.Leafnodes > 0 {
		return nil, false // a domain that is not watched
	}
	if len(j.named(key)) > 2 {
		return nil, false // the copy may have the name too, but more is ambiguous
	}
	candidates := slices.DeleteFunc(slices.Clone(j.named(key)), func(other *stream) bool { return other.key.Account == s.key.Account })
	if len(candidates) == 1 {
		return candidates[0], true
	}
	return nil, false
}

// named lists a system's streams of one name, in any account.
func (j *Judge) named(key ledger.StreamKey) []*stream {
	if j.byName == nil {
		j.byName = map[ledger.StreamKey][]*stream{}
		for _, s := range j.streams {
			if len(s.copies) > 0 {
				anyAccount := ledger.StreamKey{System: s.key.System, Name: s.key.Name}
				j.byName[anyAccount] = append(j.byName[anyAccount], s)
			}
		}
	}
	key.Account = ""
	return j.byName[key]
}

// systemAt returns the one system whose domain has that API prefix, or nil.
func (j *Judge) systemAt(prefix string) (found *system) {
	for _, sv := range j.servers {
		if sv.Domain != "" && prefix == "$JS."+sv.Domain+".API" {
			if found != nil && found != sv.system {
				return nil
			}
			found = sv.system
		}
	}
	return found
}

// oneAccount reports whether the system is read directly and has a single JetStream account, so that a link can mean no other.
func (sys *system) oneAccount() bool {
	for _, sv := range sys.servers {
		if snap := sv.latest(); snap != nil && !sv.AccountView {
			return len(snap.Accounts) == 1
		}
	}
	return false
}
