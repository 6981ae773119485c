//go:build root

package faults

func init() { realRoot = true }
