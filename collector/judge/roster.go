package judge

import (
	"slices"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/ledger"
)

// lateSight is how long a server can have run before its first answer and still count as watched from its start.
const lateSight = 30 * time.Second

// stranger is a target that has never answered, or whose server clashes with another.
type stranger struct {
	System, Address, Error string
	clash                  bool
}

// identifyServers gives each reading to its server, and forgets the servers that were retired.
func (j *Judge) identifyServers() (strangers []stranger) {
	for _, s := range j.servers {
		s.reading, s.accounts, s.counts = nil, nil, serverCounts{}
	}
	for i := range j.Readings {
		reading := &j.Readings[i]
		if reading.Latest == nil {
			continue
		}
		s, clash := j.serverFor(reading)
		if clash != "" {
			strangers = append(strangers, stranger{Address: reading.Address, System: s.System, Error: clash, clash: true})
			continue
		}
		j.addRoute(s, reading.Route)
		if s.prefers(reading) {
			s.reading = reading
		}
	}
	for i := range j.Readings {
		reading := &j.Readings[i]
		if reading.Latest != nil {
			continue
		}
		if known := j.blame(reading); j.retiredTarget(reading.Route) {
			j.outcome.Retired = append(j.outcome.Retired, reading.Route)
		} else if !known {
			strangers = append(strangers, stranger{Address: reading.Address, System: reading.System, Error: reading.Error})
		}
	}
	for _, s := range j.servers {
		if s.latest() != nil {
			j.followRun(s)
			j.noteVersion(s)
			j.placeInSystem(s)
			s.movesCreated = !s.Clustered && s.latest().Server.OlderThan("2.14.6")
		}
	}
	before := len(j.servers)
	if j.servers = slices.DeleteFunc(j.servers, j.retired); len(j.servers) != before {
		j.saveServers()
	}
	return strangers
}

// prefers chooses between two sources' readings of one server: the first, unless the other knows better.
func (s *server) prefers(other *Reading) bool {
	if other.Latest.Server.ID != s.Run && other.Latest.Began.Before(s.runSeen) {
		return false // it is of the process before
	}
	if s.reading == nil {
		return true
	}
	mine := s.reading.Latest
	return s.reading.Overdue && !other.Overdue || mine.Server.ID != other.Latest.Server.ID && other.Latest.Began.After(mine.Began)
}

// blame gives a failed reading to the servers that it keeps from being read, and reports whether there are any.
func (j *Judge) blame(failed *Reading) (known bool) {
	wholeSource := failed.Address == failed.Source
	for _, s := range j.servers {
		if slices.ContainsFunc(s.Routes, func(r ledger.Route) bool { return r == failed.Route || wholeSource && r.Source == failed.Source }) {
			known = true
			if s.reading == nil {
				s.reading = failed
			}
		}
	}
	return known
}

// addRoute notes that a route leads to this server, and so to no other.
func (j *Judge) addRoute(s *server, route ledger.Route) {
	if slices.Contains(s.Routes, route) {
		return
	}
	for _, other := range j.servers {
		if i := slices.Index(other.Routes, route); i >= 0 && route.Address == route.Source {
			other.Routes = slices.Delete(other.Routes, i, i+1)
		} else if i >= 0 {
			other.Routes[i].Address = "" // its source gave the address to another, and may yet find it a new one
		}
	}
	// An address that its source no longer lists was this server's old one.
	s.Routes = append(slices.DeleteFunc(s.Routes, func(r ledger.Route) bool { return r.Source == route.Source && !j.listed(r) }), route)
	j.saveServers()
}

func (j *Judge) listed(route ledger.Route) bool {
	return slices.ContainsFunc(j.Readings, func(r Reading) bool { return r.Route == route })
}

func (j *Judge) configured(route ledger.Route) bool {
	return slices.ContainsFunc(j.Readings, func(r Reading) bool { return r.Source == route.Source })
}

func (j *Judge) unconfigured(s *server) bool { return !slices.ContainsFunc(s.Routes, j.configured) }

// followRun notices a restart.
func (j *Judge) followRun(s *server) {
	snap := s.latest()
	if snap.Server.ID != s.Run {
		// Its uptime alone would be fooled by a clock that is set at boot.
		late := snap.Server.Now.Sub(snap.Server.Start) > lateSight && snap.Ended.Sub(s.answered) > lateSight
		switch {
		case late, !s.answered.IsZero() && s.answered.Before(j.stoodStill):
			s.unwatchedUntil = snap.Server.Now
		case s.answered.IsZero():
			s.unwatchedUntil = snap.Server.Now.Add(min(j.started.Sub(snap.Began), 0))
		default:
			s.unwatchedUntil = 0
		}
		j.ledger.Epoch++
		s.Restarted = s.Run != ""
		s.Run, s.Epoch, s.runSeen = snap.Server.ID, j.ledger.Epoch, snap.Ended
		if s.Restarted && !s.AccountView {
			s.restarts++
		}
		j.saveServers()
	} else if s.answered.IsZero() {
		s.unwatchedUntil = snap.Server.Now
	}
	s.answered = snap.Ended
}

func (j *Judge) saveServers() {
	j.ledger.Servers = j.ledger.Servers[:0]
	for _, s := range j.servers {
		j.ledger.Servers = append(j.ledger.Servers, s.Server)
	}
	j.ledger.ServersChanged()
}
