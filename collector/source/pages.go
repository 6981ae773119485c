package source

import (
	"cmp"
	"slices"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
	"github.com/jetstream-exporter/jetstream-exporter/collector/source/wire"
)

// pageConsumers is how many consumers one reply should hold: a few megabytes once compressed.
// /jsz divides by account and no finer, so one large account makes a larger page.
const pageConsumers = 50_000

// jszRequest asks for the streams of some accounts.
type jszRequest struct {
	config, consumers, raft bool
	page                    page
}

// page is a run of accounts in the order of their IDs. The zero value is every account.
type page struct {
	offset, length int
	// first is the ID at offset.
	first string
	// wanted leaves out accounts that are asked for only because they lie between others.
	wanted map[string]bool
	// consumers is about how many the reply will hold.
	consumers uint64
}

// selection returns the parameters of /jsz: an account, or else an offset and a limit.
func (p page) selection() (account string, offset, limit int) {
	if p.length == 1 {
		return p.first, 0, 0
	}
	return "", p.offset, cmp.Or(p.length, wire.MaxAccounts+1)
}

// census is a server's accounts in the order of their IDs, and how large each is.
type census struct {
	serverID           string
	accounts           []accountSize
	streams, consumers uint64
}

type accountSize struct {
	id        string
	consumers uint64
}

func takeCensus(jsz wire.Jsz) *census {
	c := &census{serverID: jsz.Server.ID, accounts: make([]accountSize, 0, len(jsz.Accounts))}
	for _, account := range jsz.Accounts {
		size := accountSize{id: account.ID}
		for i := range account.Streams {
			size.consumers += account.Streams[i].State.Consumers
		}
		c.accounts = append(c.accounts, size)
		c.streams += uint64(len(account.Streams))
		c.consumers += size.consumers
	}
	slices.SortFunc(c.accounts, func(a, b accountSize) int { return cmp.Compare(a.id, b.id) })
	return c
}

func (c *census) fitsOnePage() bool { return c.consumers <= pageConsumers || len(c.accounts) == 1 }

// pages covers the accounts in only, or all of them if it is nil.
//
// The server walks all its streams for every request, however little is asked. So a page runs on
// through unwanted accounts when listing them costs the server less than another request would.
func (c *census) pages(only []string) (pages []page) {
	wanted := make(map[string]bool, len(only))
	for _, id := range only {
		wanted[id] = true
	}
	requestCost := (c.streams + uint64(len(c.accounts))) / 10 // in consumers listed
	var gap uint64
	for i, account := range c.accounts {
		if only == nil {
			wanted[account.id] = true
		}
		if !wanted[account.id] {
			gap += account.consumers + 1
			continue
		}
		// Before 2.10.28 the server sorts only for an offset above 0, so the first account is asked for by name.
		if n := len(pages) - 1; n >= 0 && pages[n].offset > 0 && gap <= requestCost && pages[n].consumers+gap+account.consumers <= pageConsumers {
			pages[n].length = i - pages[n].offset + 1
			pages[n].consumers += gap + account.consumers
		} else {
			pages = append(pages, page{offset: i, length: 1, first: account.id, wanted: wanted, consumers: account.consumers})
		}
		gap = 0
	}
	if len(pages) == 0 {
		// A page past the end still brings the top of /jsz.
		return []page{{offset: max(len(c.accounts), 1), length: 2}}
	}
	return pages
}

// agrees reports whether a reply holds exactly the accounts that the census puts on its page.
func (c *census) agrees(p page, jsz wire.Jsz) bool {
	return jsz.Total == uint64(len(c.accounts)) &&
		slices.EqualFunc(c.on(p), jsz.Accounts, func(want accountSize, got snapshot.Account) bool { return want.id == got.ID })
}

func (c *census) on(p page) []accountSize {
	return c.accounts[min(p.offset, len(c.accounts)):min(p.offset+p.length, len(c.accounts))]
}
