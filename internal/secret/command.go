package secret

import (
	"regexp"
	"strings"
)

var (
	// literal matches the flags whose values go into a Secret or a chart, whatever their keys.
	literal = regexp.MustCompile(`(--(?:from-literal|set|set-string|set-json|set-literal)[= ]["']?[^\s=]+=).*?( -|$)`)
	// setting matches KEY=VALUE and --KEY VALUE.
	setting  = regexp.MustCompile(`([\w.-]+=|--[\w-]+ +)("[^"]*"|'[^']*'|[^\s=&-][^\s&]*)`)
	userinfo = regexp.MustCompile(`://[^\s/]+@`)
	// document matches the flags that take JSON or YAML.
	document = regexp.MustCompile(`( (?:-p|--patch)[= ]).*?( -|$)`)
)

// MaskCommand masks what may be a credential in a command line or a URL, going only by where it stands.
// It is for text that is quoted from a repository, whose secrets no Set knows.
func MaskCommand(text string) string {
	text = userinfo.ReplaceAllString(text, "://"+Masked+"@")
	return maskSettings(document.ReplaceAllString(maskLiterals(text), "${1}"+Masked+"${2}"))
}

// maskLiterals goes on after each value, since the dash that ends one may begin the next flag.
func maskLiterals(text string) string {
	at := literal.FindStringSubmatchIndex(text)
	if at == nil {
		return text
	}
	return text[:at[3]] + Masked + maskLiterals(text[at[4]:])
}

func maskSettings(text string) string {
	return setting.ReplaceAllStringFunc(text, func(match string) string {
		parts := setting.FindStringSubmatch(match)
		if isCredential(strings.TrimRight(parts[1], "= ")) {
			return parts[1] + Masked
		}
		return parts[1] + maskSettings(parts[2])
	})
}
