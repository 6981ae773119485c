package invariant

import (
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// System is what the members of one meta group say about it.
type System struct {
	// Members are those that answered.
	Members []Member
	// APIServes and APILeaderless are what a plain account was told.
	APIServes, APILeaderless bool
}

// Member is one server's view of the meta group.
type Member struct {
	Server string
	Leads  bool
	Meta   *snapshot.Meta
}
