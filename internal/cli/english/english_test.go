package english

import (
	"testing"

	"k8s.io/kubectl/pkg/util/i18n"
)

func TestOnlyOtherLanguagesNeedATranslation(t *testing.T) {
	for locale, want := range map[string]bool{"": true, "C.UTF-8": true, "en_GB.UTF-8": true, "de_DE.UTF-8": false, "ja_JP": false} {
		if got := isEnglish(locale); got != want {
			t.Errorf("%q: got %t, want %t", locale, got, want)
		}
	}
}

func TestAMessageIsTheSameWithoutTheTranslation(t *testing.T) {
	const message = "Print the client and server version information"
	if got := i18n.T(message); got != message {
		t.Errorf("got %q", got)
	}
}
