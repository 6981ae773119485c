//go:build slow

package healthy

func init() { slow = true }
