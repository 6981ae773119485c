package natslab

import (
	"fmt"
	"os"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"
)

// Key is an NKey.
type Key struct {
	Public string
	Seed   []byte
	pair   nkeys.KeyPair
}

// NewUserKey makes the NKey of a user.
func NewUserKey() (Key, error) { return newKey(nkeys.PrefixByteUser) }

func newKey(kind nkeys.PrefixByte) (key Key, err error) {
	if key.pair, err = nkeys.CreatePair(kind); err != nil {
		return key, err
	}
	if key.Public, err = key.pair.PublicKey(); err != nil {
		return key, err
	}
	key.Seed, err = key.pair.Seed()
	return key, err
}

// Operator is DefaultAccounts in operator mode, with a memory resolver.
type Operator struct {
	// Accounts is for Options.Accounts.
	Accounts string
	// System and App are the accounts' keys. App has JetStream, with limits for the tier R1.
	System, App Key
}

// NewOperator makes the keys and signs the accounts.
func NewOperator() (*Operator, error) {
	operator, err := newKey(nkeys.PrefixByteOperator)
	if err != nil {
		return nil, err
	}
	token, err := jwt.NewOperatorClaims(operator.Public).Encode(operator.pair)
	if err != nil {
		return nil, err
	}
	o := &Operator{}
	var preload string
	for name, key := range map[string]*Key{SystemAccount: &o.System, AppAccount: &o.App} {
		if *key, err = newKey(nkeys.PrefixByteAccount); err != nil {
			return nil, err
		}
		claims := jwt.NewAccountClaims(key.Public)
		if claims.Name = name; name == AppAccount {
			claims.Limits.JetStreamTieredLimits = jwt.JetStreamTieredLimits{
				"R1": {MemoryStorage: -1, DiskStorage: 1 << 30, Streams: -1, Consumer: -1},
			}
		}
		signed, err := claims.Encode(operator.pair)
		if err != nil {
			return nil, err
		}
		preload += fmt.Sprintf("  %s: %q\n", key.Public, signed)
	}
	o.Accounts = fmt.Sprintf("operator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload {\n%s}\n", token, o.System.Public, preload)
	return o, nil
}

// WriteCreds makes a user of the account that has this key, and writes its credentials file.
func (account Key) WriteCreds(path string) error {
	user, err := NewUserKey()
	if err != nil {
		return err
	}
	token, err := jwt.NewUserClaims(user.Public).Encode(account.pair)
	if err != nil {
		return err
	}
	creds, err := jwt.FormatUserConfig(token, user.Seed)
	if err != nil {
		return err
	}
	return os.WriteFile(path, creds, 0o600)
}
