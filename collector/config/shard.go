package config

import (
	"crypto/sha256"
	"encoding/binary"
)

// Shard is this process's part of the accounts. The zero value is all of them.
type Shard struct {
	Index, Count int
}

// Owns reports whether this shard exports the account.
func (s Shard) Owns(account string) bool {
	if s.Count <= 1 {
		return true
	}
	sum := sha256.Sum256([]byte(account))
	return binary.BigEndian.Uint64(sum[:])%uint64(s.Count) == uint64(s.Index)
}

// OwnsServers reports whether this shard exports what belongs to no account.
func (s Shard) OwnsServers() bool { return s.Index == 0 }
