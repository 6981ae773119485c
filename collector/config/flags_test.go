package config

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"
)

func clearEnvironment(t *testing.T) {
	for _, name := range []string{envUser, envPassword, envToken, envMonitorPassword} {
		t.Setenv(name, "")
	}
}

func TestDefaults(t *testing.T) {
	clearEnvironment(t)
	want := &Config{
		Sources: []Source{{Monitor: &Monitor{URL: "http://127.0.0.1:8222"}}}, Stores: Stores{Auto: true},
		PollInterval: 15 * time.Second, Timeout: 10 * time.Second, KeepLosses: time.Hour, RetireAfter: 24 * time.Hour,
		Shard: Shard{Count: 1}, Series: Series{Max: 50_000_000},
	}
	if got := mustLoad(t); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestAnySourceDisplacesTheDefault(t *testing.T) {
	file := "--config.file=" + write(t, "sources: [{nats: {url: nats://file}}]")
	for _, arg := range []string{"--nats.url=nats://a", "--nats.context=prod", file} {
		if sources := mustLoad(t, arg).Sources; len(sources) != 1 || sources[0].NATS == nil {
			t.Errorf("%s: got %+v", arg, sources)
		}
	}
	sources := mustLoad(t, file, "--nats.system=s", "--nats.monitor-url=http://a", "--nats.monitor-url=http://b", "--nats.monitor-url=http://a").Sources
	if len(sources) != 3 || sources[1].Monitor.URL != "http://b" || sources[1].System != "s" || sources[2].System != "" {
		t.Errorf("flags and file: got %+v", sources)
	}
}

func TestAGivenFlagWinsOverTheFile(t *testing.T) {
	path := write(t, "poll_interval: 1m\ntimeout: 3s\nstores: off\nmetrics: {ephemerals: true, consumer_detail: true}")
	flags := parseFlags(t, "--config.file="+path, "--poll.interval=15s", "--no-metrics.ephemerals", "--store.dir=auto")
	c, err := flags.Load()
	if err != nil || c.PollInterval != 15*time.Second || c.Timeout != 3*time.Second || c.Series.Ephemerals || !c.Series.ConsumerDetail || !c.Stores.Auto {
		t.Fatalf("got %+v, %v", c, err)
	}

	if err := os.WriteFile(path, []byte("poll_interval: 2m"), 0o600); err != nil {
		t.Fatal(err)
	}
	again, err := flags.Load()
	if err != nil || again.PollInterval != 15*time.Second || again.Timeout != 10*time.Second || c.Timeout != 3*time.Second {
		t.Errorf("a reload must start from the defaults and leave the old value alone: got %+v, %v", again, err)
	}
}

func TestConnectionFlags(t *testing.T) {
	clearEnvironment(t)
	t.Setenv(envUser, "app")
	t.Setenv(envPassword, "loses to the flag")
	t.Setenv(envToken, "token")
	t.Setenv(envMonitorPassword, secretWord)
	c := mustLoad(t, strings.Fields(`--nats.monitor-url=https://m --nats.monitor-user=ops --nats.monitor-tls-ca=mca
		--nats.url=tls://n --nats.password-file=pw --nats.creds=creds --nats.tls-ca=ca --nats.tls-cert=cert --nats.tls-key=key
		--nats.tls-server-name=name --nats.tls-first --nats.inbox-prefix=in --nats.domain=hub --nats.account=APP`)...)
	want := []Source{
		{Monitor: &Monitor{URL: "https://m", User: "ops", Password: Secret{Value: secretWord}, TLS: TLS{CAFile: "mca"}}},
		{NATS: &NATS{
			URL: "tls://n", User: "app", Password: Secret{File: "pw"}, Token: Secret{Value: "token"}, CredsFile: "creds",
			TLS: TLS{"ca", "cert", "key", "name"}, TLSFirst: true, InboxPrefix: "in", Domain: "hub", Account: "APP",
		}},
	}
	if !reflect.DeepEqual(c.Sources, want) {
		t.Errorf("got %+v and %+v", c.Sources[0].Monitor, c.Sources[1].NATS)
	}
	if printed := fmt.Sprintf("%v %+[1]v %#[1]v", c.Sources[0].Monitor); strings.Contains(printed, secretWord) {
		t.Errorf("the secret is printed: %s", printed)
	}
}

func TestStoreAndShardFlags(t *testing.T) {
	c := mustLoad(t, "--store.dir=auto", "--store.dir=n1=/a=b", "--store.dir=n2=c", "--shard.index=my-exporter-12", "--shard.count=13")
	if want := (Stores{Auto: true, Paths: []StorePath{{"n1", "/a=b"}, {"n2", "c"}}}); !reflect.DeepEqual(c.Stores, want) || c.Shard != (Shard{12, 13}) {
		t.Errorf("got %+v, %+v", c.Stores, c.Shard)
	}
	c = mustLoad(t, "--store.dir=/mnt/a=b", "--store.probe-only")
	if want := (Stores{Paths: []StorePath{{"", "/mnt/a=b"}}, ProbeOnly: true}); !reflect.DeepEqual(c.Stores, want) {
		t.Errorf("got %+v", c.Stores)
	}
}

func TestBadFlags(t *testing.T) {
	for args, want := range map[string]string{
		"--poll.interval=0s":                 "--poll.interval must be at least 10ms",
		"--nats.timeout=1ms":                 "--nats.timeout must be at least 10ms",
		"--findings.keep=-1h":                "must not be negative",
		"--metrics.max-series=0":             "at least 1",
		"--nats.url=":                        "--nats.url is empty",
		"--nats.monitor-url=":                "--nats.monitor-url is empty",
		"--nats.password=hunter2":            "need --nats.url",
		"--nats.url=n --nats.monitor-user=u": "need --nats.monitor-url",

		"--nats.url=n --nats.token=hunter2 --nats.token-file=f": "the token or its file, not both",
		"--nats.url=n --nats.creds=c --nats.nkey=k":             "not both",
		"--nats.url=n --nats.domain=d --nats.api-prefix=p":      "not both",

		"--nats.monitor-tls-cert=c":           "go together",
		"--store.dir=off --store.dir=/a":      "off cannot be combined",
		"--store.dir=/a --store.dir=n2=/b":    "each must name its server",
		"--store.dir=n1=/a --store.dir=n1=/b": "two paths",
		"--store.dir=n1=":                     "has no path",
		"--store.dir=off --store.probe-only":  "nothing to do",
		"--shard.index=2 --shard.count=2":     "allows 0 to 1",
		"--shard.index=-1 --shard.count=2":    "allows 0 to 1",
		"--shard.index=exporter-7d4b9-x2x":    "neither a number",
		"--shard.count=0":                     "at least 1",
		"--config.file=absent.yaml":           "absent.yaml",
	} {
		t.Run(args, func(t *testing.T) {
			_, err := parseFlags(t, strings.Fields(args)...).Load()
			wantError(t, err, want)
		})
	}
}

func TestASecretInPlaceOfItsPathIsRefused(t *testing.T) {
	seed := "SU" + strings.Repeat("A", 56)
	pem := "-----BEGIN PRIVATE KEY-----\n" + secretWord + "\n-----END PRIVATE KEY-----"
	for _, args := range [][]string{
		{"--nats.url=n", "--nats.nkey=" + seed},
		{"--nats.url=n", "--nats.creds=-----BEGIN NATS USER JWT-----\n" + secretWord},
		{"--nats.url=n", "--nats.tls-cert=c", "--nats.tls-key=" + pem},
		{"--nats.monitor-url=m", "--nats.monitor-tls-cert=c", "--nats.monitor-tls-key=" + pem},
		{"--config.file=" + write(t, natsSource+"nkey_file: "+seed)},
	} {
		_, err := parseFlags(t, args...).Load()
		if wantError(t, err, "not its content"); strings.Contains(fmt.Sprint(err), seed) {
			t.Errorf("the seed shows in %q", err)
		}
	}
	mustLoad(t, "--nats.url=n", "--nats.nkey=/keys/U"+strings.Repeat("A", 55)+".nk") // nsc names the file after the public key
}

func TestEveryAccountHasOneShard(t *testing.T) {
	var owned [4]int
	for account := range 1000 {
		for index := range owned {
			if (Shard{index, len(owned)}).Owns(fmt.Sprint("tenant-", account)) {
				owned[index]++
			}
		}
	}
	if owned[0]+owned[1]+owned[2]+owned[3] != 1000 || min(owned[0], owned[1], owned[2], owned[3]) < 200 {
		t.Errorf("the shards own %v of 1000 accounts", owned)
	}
}
