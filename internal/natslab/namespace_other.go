//go:build !linux

package natslab

import "errors"

var errNoNamespace = errors.New("only Linux has user and mount namespaces")

// EnterNamespace fails: it needs Linux.
func EnterNamespace() error { return errNoNamespace }

// CanMount is false: it needs Linux.
func CanMount() bool { return false }

// MakeStoreReadOnly fails: it needs Linux.
func (s *Server) MakeStoreReadOnly() (cure func() error, err error) { return nil, errNoNamespace }

// UseSmallDisk fails: it needs Linux.
func (s *Server) UseSmallDisk() error { return errNoNamespace }
