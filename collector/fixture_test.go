package collector
import "github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
const serverNow = snapshot.Time(1_700_000_000e9)
