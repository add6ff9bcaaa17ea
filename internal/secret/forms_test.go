package secret

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	yamlv3 "go.yaml.in/yaml/v3"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"
)

func setOf(data map[string]any) *Set {
	set := &Set{}
	set.Learn(map[string]any{"apiVersion": "v1", "kind": "Secret", "stringData": data})
	return set
}

// expectMasked takes texts in which each part to mask is between « and ».
func expectMasked(t *testing.T, mask func(string) string, texts ...string) {
	t.Helper()
	for _, marked := range texts {
		text, want := strings.NewReplacer("«", "", "»", "").Replace(marked), ""
		for part := range strings.SplitSeq(marked, "»") {
			before, _, isMarked := strings.Cut(part, "«")
			want += before
			if isMarked {
				want += Masked
			}
		}
		if got := mask(text); got != want || mask(got) != got {
			t.Errorf("%q gives %q and then %q, want %q", text, got, mask(got), want)
		}
	}
}

func TestWhatOnlySaysWhereToConnectIsNotMasked(t *testing.T) {
	set := setOf(map[string]any{
		"type": "rabbitmq", "host": "shop.default.svc", "username": "postgres", "user": "default_user_x7", "db_password": "sunshine",
	})
	expectMasked(t, set.Mask, "cannot pull the image rabbitmq:4.3.4", "rabbitmq is down", "dial shop.default.svc as postgres",
		"type: «cmFiYml0bXE=»", "as «default_user_x7» with «sunshine»")
}

func TestAPasswordThatIsAWordIsMaskedExceptWithinAName(t *testing.T) {
	set := setOf(map[string]any{"username": "postgres", "password": "postgres", "admin-password": "guest"})
	expectMasked(t, set.Mask,
		"image postgres:16, docker.io/library/postgres@sha256:0, postgres:latest", "Pod postgres-0 of my-postgres", "/var/lib/postgresql",
		"«postgres»", "wrong password «postgres».", "PGPASSWORD=«postgres» psql", `{"password":"«postgres»"}`, `"a\n«postgres»\n"`,
		"postgres://me:«postgres»@db", "sqlplus me/«postgres»@db", "mysql -p«postgres»", "?pw%3D«postgres»", "\x1b[1m«postgres»\x1b[0m",
		"a guest of the guest cluster", "password: «guest»", "amqp://guest:«guest»@mq", "curl -u me:«guest»", "password: guests",
	)
}

func TestTheSettingsInAFileAreMasked(t *testing.T) {
	set := setOf(map[string]any{
		"app.conf": "user = admin\npin=4711\ndefault_pass = x9!kq2\nurl=amqp://me:Tr0ub4dor@mq\n",
		"config": "apiVersion: v1\nkind: Config\nnamespace: kube-system-extras\ntoken: abc.123\n" +
			"use-token: true\nsecretName: shop-tls\n",
		"creds.json": `{"auths":{"example.com":{"password":"s3cr3t!"}}}`,
	})
	expectMasked(t, set.Mask, "read «user = admin» and «pin=4711»", "pin: «4711»", "port 4711 of admin", "tried «x9!kq2», «Tr0ub4dor»",
		"Bearer «abc.123»", "«s3cr3t!»", "apiVersion: v1\nkind: Config\nnamespace: kube-system-extras", "token: true, in shop-tls")
}

func wrapped(width int, separator string) func(string) string {
	return func(value string) string {
		var lines []string
		for line := range slices.Chunk([]byte(base64.StdEncoding.EncodeToString([]byte(value))), width) {
			lines = append(lines, string(line))
		}
		return strings.Join(lines, separator)
	}
}

func marshalled(marshal func(any) ([]byte, error)) func(string) string {
	return func(value string) string {
		data, err := marshal(map[string]any{"k": map[string]string{"k": value}})
		if err != nil {
			panic(err)
		}
		return string(data)
	}
}

var encoders = map[string]func(string) string{
	"plain": strings.Clone, "Go": strconv.Quote, "Go in ASCII": strconv.QuoteToASCII, "query": url.QueryEscape, "path": url.PathEscape,
	"JSON": marshalled(json.Marshal), "kubectl's YAML": marshalled(yaml.Marshal), "YAML 3": marshalled(yamlv3.Marshal),
	"base64 of 76": wrapped(76, "\n"), "indented base64 of 30": wrapped(30, "\r\n    "),
	"JSON with every character escaped": func(value string) string {
		var text strings.Builder
		for _, unit := range utf16.Encode([]rune(value)) {
			fmt.Fprintf(&text, `\u%04X`, unit)
		}
		return text.String()
	},
	"Python's bytes": func(value string) string {
		var text strings.Builder
		for _, b := range []byte(value) {
			fmt.Fprintf(&text, `\x%02x`, b)
		}
		return text.String()
	},
}

func TestNoEncoderLetsAValueThrough(t *testing.T) {
	var names []string
	for name := range encoders {
		names = append(names, name)
	}
	slices.Sort(names)
	part := rapid.SampledFrom([]string{"Q7", "Zx9", " ", " ", "\n", "\t", `"`, "'", `\`, "<", "&", "%", "+", ": ", "#", "é", "😀", "\x01"})
	rapid.Check(t, func(t *rapid.T) {
		value := "A1b" + strings.Join(rapid.SliceOfN(part, 0, 120).Draw(t, "parts"), "") + "2cD"
		encode := encoders[rapid.SampledFrom(names).Draw(t, "encoder")]
		// A logger may quote it all again.
		log := encoders[rapid.SampledFrom([]string{"plain", "Go", "JSON"}).Draw(t, "logger")]
		got := setOf(map[string]any{"k": value}).Mask(log("before " + encode(value) + " after"))
		// Only the encoders' own punctuation may be left.
		rest := strings.NewReplacer(`\n`, "", `\`, "", `"`, "", "'", "", "{", "", "}", "", "k", "", ":", "", "|-", "").Replace(got)
		if squeeze(rest) != "before"+Masked+"after" {
			t.Fatalf("got %q", got)
		}
	})
}

func TestOutputIsMaskedLineByLineToo(t *testing.T) {
	value := strings.Repeat("Q7Zx9 ", 40) + "and so on to the Q7Zx9"
	set := setOf(map[string]any{"k": value})
	for _, encode := range []func(string) string{wrapped(76, "\n"), wrapped(64, "\n"), marshalled(yaml.Marshal)} {
		for line := range strings.Lines(encode(value)) {
			if got := set.Mask(line); !slices.Contains([]string{"k:", "k:" + Masked, Masked}, squeeze(got)) {
				t.Errorf("%q gives %q", line, got)
			}
		}
	}
}

func TestAValueIsMaskedWithinLongerBase64(t *testing.T) {
	set := setOf(map[string]any{"password": "Tr0ub4dor&3"})
	for _, user := range []string{"a:", "ab:", "abc:"} {
		got := set.Mask(base64.StdEncoding.EncodeToString([]byte(user + "Tr0ub4dor&3\n")))
		if before, after, _ := strings.Cut(got, Masked); len(before) > 6 || len(after) > 5 {
			t.Errorf("got %q", got)
		}
	}
}

func TestMaskCommand(t *testing.T) {
	expectMasked(t, MaskCommand,
		"kubectl create secret generic db --from-literal=a=«b c» --from-literal d=«e» -n shop",
		"helm install a ./a --set x=«1,y=2» --password «p» --namespace=shop", "kubectl set env deploy/a API_TOKEN=«t» MODE=fast",
		"kubectl create secret docker-registry r --docker-password=«p» --secret-name=r", "kubectl patch secret a -p «{\"data\": {}}»",
		"https://«me:p»@example.com/a.yaml?ref=main&access_token=«t»&x=1", "go build -ldflags=-X=main.apiKey=«k» ./cmd",
	)
}
