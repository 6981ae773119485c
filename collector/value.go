package collector

import (
	"math"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// value is one cell of a table. The zero value is absent: it makes no series.
type value struct {
	number  float64
	present bool
}

var absent value

func (v value) when(known bool) value { return value{v.number, v.present && known} }

// ifSet is for figures where 0 stands for no limit, or for a server too old to say.
func (v value) ifSet() value { return v.when(v.number != 0) }

type number interface {
	~int | ~uint8 | ~uint32 | ~uint64 | ~float64
}

func count[N number](n N) value { return value{float64(n), true} }

func flag(set bool) value {
	if set {
		return count(1)
	}
	return count(0)
}

func seconds(d time.Duration) value { return count(d.Seconds()) }

// ratio is absent where there is no limit. Four decimals are enough for any threshold, and keep a scrape small.
func ratio[N number](used, limit N) value {
	if limit == 0 {
		return absent
	}
	return count(math.Round(float64(used)/float64(limit)*1e4) / 1e4)
}

// serverTime is in whole seconds, and absent if unset.
func serverTime(t snapshot.Time) value { return count(uint64(t / 1e9)).ifSet() }

// ownTime is in milliseconds' precision, and absent if unset.
func ownTime(t time.Time) value { return count(float64(t.UnixMilli()) / 1e3).when(!t.IsZero()) }

// choose names one of two states, for a label.
func choose(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

// silence is the time since a last contact, to the millisecond. It is absent if there never was one.
func silence(active time.Duration) value {
	return seconds(active.Round(time.Millisecond)).when(active >= 0)
}
