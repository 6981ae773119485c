package wire

import (
	"io"
	"maps"
	"slices"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// AccountInfo is a reply of $JS.API.INFO. It does not say which account it is about.
type AccountInfo struct {
	snapshot.Account
	Domain string
}

type tier struct {
	Memory  uint64 `json:"memory"`
	Storage uint64 `json:"storage"`
	Limits  struct {
		Memory    int64 `json:"max_memory"`
		Storage   int64 `json:"max_storage"`
		Streams   int64 `json:"max_streams"`
		Consumers int64 `json:"max_consumers"`
	} `json:"limits"`
}

type accountInfo struct {
	tier
	Error  *APIError       `json:"error"`
	Domain string          `json:"domain"`
	Tiers  map[string]tier `json:"tiers"`
	API    *struct {
		Total  uint64 `json:"total"`
		Errors uint64 `json:"errors"`
	} `json:"api"`
}

// AccountInfo decodes a reply.
func (d *Decoder) AccountInfo(r io.Reader) (AccountInfo, error) {
	info, _, err := small[accountInfo](d, r, Bare)
	switch {
	case err != nil:
		return AccountInfo{}, err
	case info.Error != nil:
		return AccountInfo{}, info.Error
	case info.API == nil:
		return AccountInfo{}, ErrNotAPI
	}
	account := snapshot.Account{
		Memory: info.Memory, Storage: info.Storage, APITotal: info.API.Total, APIErrors: info.API.Errors,
		MaxMemory: unsigned(info.Limits.Memory), MaxStorage: unsigned(info.Limits.Storage),
		MaxStreams: unsigned(info.Limits.Streams), MaxConsumers: unsigned(info.Limits.Consumers),
	}
	for _, name := range slices.Sorted(maps.Keys(info.Tiers)) {
		t := info.Tiers[name]
		account.Tiers = append(account.Tiers, snapshot.Tier{
			Name: name, Memory: t.Memory, Storage: t.Storage,
			MaxMemory: unsigned(t.Limits.Memory), MaxStorage: unsigned(t.Limits.Storage),
		})
	}
	return AccountInfo{account, info.Domain}, nil
}

// UserInfo is a reply of $SYS.REQ.USER.INFO.
type UserInfo struct {
	Account     string `json:"account"`
	AccountName string `json:"account_name"`
}

// UserInfo decodes a reply.
func (d *Decoder) UserInfo(r io.Reader) (UserInfo, error) {
	info, _, err := small[UserInfo](d, r, Enveloped)
	return info, err
}

// Advisory is the body of any of the advisories.
type Advisory struct {
	Account  string `json:"account"`
	Stream   string `json:"stream"`
	Consumer string `json:"consumer"`
	Server   string `json:"server"`
	Domain   string `json:"domain"`
}

// Advisory decodes one.
func (d *Decoder) Advisory(r io.Reader) (Advisory, error) {
	a, _, err := small[Advisory](d, r, Bare)
	if max(len(a.Account), len(a.Stream), len(a.Consumer), len(a.Server)) > MaxNameBytes {
		return Advisory{}, overLimit(MaxNameBytes, "bytes in a name")
	}
	return a, err
}
