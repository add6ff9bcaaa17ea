package errcode_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/seatrial/seatrial/internal/api/errcode"
)

func TestFrom(t *testing.T) {
	exited := &errcode.Error{Code: errcode.ProcessExited, Message: "gone"}
	setting := errcode.Setting("featureGates", errors.New("unknown gate"))
	for err, want := range map[error]errcode.Error{
		errors.New("featureGates: plain"):   {Message: "featureGates: plain"},
		fmt.Errorf("node: %w", exited):      {Code: errcode.ProcessExited, Message: "node: gone"},
		fmt.Errorf("starting: %w", setting): {Code: errcode.InvalidSetting, Key: "featureGates", Message: "unknown gate"},
	} {
		if got := errcode.From(err); *got != want {
			t.Errorf("%v is sent as %#v, want %#v", err, *got, want)
		}
	}
	if got := setting.Error(); got != "featureGates: unknown gate" {
		t.Errorf("in a log it reads %q", got)
	}
}
