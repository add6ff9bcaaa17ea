package registrytest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"
)

// The one login that the token server knows. Without a login, it grants nothing.
const (
	User     = "me"
	Password = "sesame"
)

// issuer is also the name of the service that the tokens are for.
const issuer = "registrytest"

// tokenServer implements the registry's token protocol, with JSON Web Tokens.
type tokenServer struct {
	key         *ecdsa.PrivateKey
	certificate []byte

	mu sync.Mutex
	// Both map an Authorization header to one for the same token, but with its time run out.
	live, expired map[string]string
}

func newTokenServer() *tokenServer {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{NotAfter: time.Now().Add(24 * time.Hour), IsCA: true, BasicConstraintsValid: true}
	template.Subject.CommonName = issuer
	certificate := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	return &tokenServer{key: key, certificate: certificate, live: map[string]string{}, expired: map[string]string{}}
}

func (s *tokenServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	user, password, hasLogin := r.BasicAuth()
	if hasLogin && (user != User || password != Password) {
		Refuse(http.StatusUnauthorized, "incorrect username or password")(w, r, nil)
		return
	}
	var scopes []string
	if hasLogin {
		scopes = r.URL.Query()["scope"]
	}
	token := s.sign(scopes, time.Hour)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.live["Bearer "+token] = "Bearer " + s.sign(scopes, -time.Hour)
	_ = json.NewEncoder(w).Encode(map[string]any{"token": token, "expires_in": 3600})
}

// sign takes scopes such as repository:app:pull,push.
func (s *tokenServer) sign(scopes []string, life time.Duration) string {
	var access []map[string]any
	for _, scope := range scopes {
		parts := strings.Split(scope, ":")
		access = append(access, map[string]any{"type": parts[0], "name": parts[1], "actions": strings.Split(parts[2], ",")})
	}
	encode := base64.RawURLEncoding.EncodeToString
	header := map[string]any{"typ": "JWT", "alg": "ES256", "x5c": [][]byte{s.certificate}}
	claims := map[string]any{"iss": issuer, "aud": issuer, "sub": User, "exp": time.Now().Add(life).Unix(), "access": access}
	signed := encode(must(json.Marshal(header))) + "." + encode(must(json.Marshal(claims)))
	sum := sha256.Sum256([]byte(signed))
	first, second, err := ecdsa.Sign(rand.Reader, s.key, sum[:])
	if err != nil {
		panic(err)
	}
	return signed + "." + encode(append(first.FillBytes(make([]byte, 32)), second.FillBytes(make([]byte, 32))...))
}

func (s *tokenServer) expireAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.Copy(s.expired, s.live)
}

// age swaps a request's token for its expired twin. The registry then refuses it by itself, and no test has to wait.
func (s *tokenServer) age(header http.Header) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if twin, found := s.expired[header.Get("Authorization")]; found {
		header.Set("Authorization", twin)
	}
}
