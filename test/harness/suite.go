package harness

import (
	"flag"
	"fmt"
	"os"
	"strconv"
)

// ParseFlags is for a TestMain whose tests mostly wait, so that more of them than
// cores can run at once. -parallel still overrides that number.
func ParseFlags(parallel int) {
	Require(flag.Set("test.parallel", strconv.Itoa(parallel)))
	flag.Parse()
}

// Require ends a TestMain whose set-up has failed.
func Require(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
}
