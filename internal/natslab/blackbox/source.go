package blackbox

import "github.com/jetstream-exporter/jetstream-exporter/internal/natslab"

// Source is the way by which the exporter reads a lab.
type Source string

// The exporter's three sources.
const (
	Monitor       Source = "monitor"
	SystemAccount Source = "system"
	PlainAccount  Source = "account"
)

// Sources lists them all.
var Sources = []Source{Monitor, SystemAccount, PlainAccount}

// Flags point the exporter at every server of a lab that has the default accounts.
func (s Source) Flags(lab *natslab.Lab) (flags []string) {
	switch s {
	case SystemAccount:
		return []string{"--nats.url=" + lab.URL(natslab.SystemUser)}
	case PlainAccount:
		if !natslab.AtLeast(lab.Servers[0].Version, "2.10") { // 2.9 does not tell a user its account
			flags = append(flags, "--nats.account="+natslab.AppAccount)
		}
		return append(flags, "--nats.url="+lab.URL(natslab.AppUser))
	}
	for _, server := range lab.Servers {
		flags = append(flags, "--nats.monitor-url="+server.MonitorURL())
	}
	return flags
}
