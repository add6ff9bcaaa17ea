// Package english keeps kubectl's packages from loading their translation into English, which changes no message and
// would delay the start of every process. Go initialises packages in the order of their paths, so this one comes before them.
package english

import (
	"cmp"
	"os"
	"strings"

	"k8s.io/kubectl/pkg/util/i18n"
)

func init() {
	if isEnglish(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG"))) {
		_ = i18n.SetLoadTranslationsFunc(func() error { return nil }) // It fails only if they are loaded.
	}
}

// isEnglish takes a locale such as de_DE.UTF-8. One without a country, such as C, has no translation.
func isEnglish(locale string) bool {
	language, _, hasCountry := strings.Cut(locale, "_")
	return language == "en" || !hasCountry
}
