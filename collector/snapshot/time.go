package snapshot

import "time"

// Time is an instant on a server's clock, in Unix nanoseconds, or 0 if unset.
// It is a third the size of time.Time, which counts at 100,000 consumers.
type Time int64

// TimeOf converts t. Servers spell an unset time as year 1, 1754 or 1970.
func TimeOf(t time.Time) Time {
	if year := t.Year(); year <= 1970 || year > 2261 {
		return 0
	}
	return Time(t.UnixNano())
}

// Add returns t + d.
func (t Time) Add(d time.Duration) Time { return t + Time(d) }

// Sub returns t - u.
func (t Time) Sub(u Time) time.Duration { return time.Duration(t - u) }

// Seconds returns t as Unix seconds.
func (t Time) Seconds() float64 { return float64(t) / 1e9 }

// String returns t in RFC 3339 form, or "unset".
func (t Time) String() string {
	if t == 0 {
		return "unset"
	}
	return time.Unix(0, int64(t)).UTC().Format(time.RFC3339Nano)
}
