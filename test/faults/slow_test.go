//go:build slow

package faults

func init() { slow = true }
