package image

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

// explain says why a pull from this registry or a push to it failed, and what to do.
func (r *registry) explain(err error) string {
	var part string
	if blob, ok := errors.AsType[*blobError](err); ok {
		part = blob.what + ": "
	}
	// A local registry is also tried with plain HTTP, and its answer to that is beside the point.
	untrusted, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	if answer, ok := errors.AsType[*transport.Error](err); ok && !isUntrusted {
		return part + r.explainAnswer(err, answer)
	}
	host, failure := r.host(), withoutQuery(err)
	network, isNetwork := errors.AsType[*networkError](err)
	switch {
	case r.isMirror:
		return fmt.Sprintf("the mirror %s: %s", host, failure)
	case isUntrusted:
		return fmt.Sprintf("a certificate of %s is not trusted: %v; check the name, or add its CA to this machine's", host, untrusted.Err)
	case isNetwork && network.brokeOff:
		return fmt.Sprintf("%sthe download from %s broke off each time (%v); %s", part, host, network, r.outageAdvice())
	case isNetwork:
		return fmt.Sprintf("%s cannot be reached: %s; check the name, the network and HTTPS_PROXY", r.serverOf(network.request), failure)
	case errors.Is(err, errDigest):
		return fmt.Sprintf("%s, in two downloads from %s; push the image again, or check the proxies on the way", failure, host)
	case errors.Is(err, errNoManifest), errors.Is(err, errRedirectLoop):
		return fmt.Sprintf("%s: %s; check the name, and the proxies on the way", host, failure)
	case strings.Contains(failure, "private or link-local"): // The library's refusals have no type.
		return fmt.Sprintf("%s: %s; have the registry give that server's host name in place of its address", host, failure)
	}
	return failure
}

func (r *registry) explainAnswer(err error, answer *transport.Error) string {
	server, said := r.serverOf(answer.Request), describeAnswer(answer)
	_, isStorage := errors.AsType[*storageError](err)
	_, isBlob := errors.AsType[*blobError](err)
	isPull := r.scope == transport.PullScope
	switch status := answer.StatusCode; {
	case r.isMirror:
		return fmt.Sprintf("the mirror %s answered %s", r.host(), said)
	case isStorage:
		return fmt.Sprintf("%s refused the download (%s); check that your proxy or firewall allows that host", server, said)
	case isDenied(status):
		return r.explainDenial(said)
	case status == http.StatusNotFound && isBlob:
		return fmt.Sprintf("%s lacks it (%s); push the image again", server, said)
	case status == http.StatusNotFound && isPull:
		return fmt.Sprintf(`it is not found on %s (%s); check the name, or build it under "images" in seatrial.yaml`, r.host(), said)
	case status == http.StatusTooManyRequests && isPull:
		return fmt.Sprintf(`%s limits the rate of pulls (%s)%s; log in, or name "mirrors" under "cluster"`, server, said, r.describeWait())
	case isUnreachable(err):
		return fmt.Sprintf("%s answered %s%s; %s", server, said, r.describeWait(), r.outageAdvice())
	}
	return fmt.Sprintf("%s answered %s; check the name, and the registry's rules for it", server, said)
}

func (r *registry) explainDenial(said string) string {
	host := r.host()
	switch {
	case r.login != nil:
		return fmt.Sprintf("%s refused the login (%s); check the name and the pod's imagePullSecrets", host, said)
	case r.credentialsErr != nil:
		return fmt.Sprintf("%s needs a login, and your Docker credentials cannot be read: %v", host, r.credentialsErr)
	}
	remedy := "check the name, then run `docker login " + host + "`"
	if r.scope == transport.PullScope {
		remedy += " or give the pod imagePullSecrets"
	}
	return fmt.Sprintf("%s needs a login, or refused yours (%s); %s", host, said, remedy)
}

func (r *registry) outageAdvice() string {
	if r.scope == transport.PullScope {
		return `try again later, or name "mirrors" under "cluster"`
	}
	return "try again later"
}

func (r *registry) describeWait() string {
	if remaining := r.network.busy.remaining().Round(time.Second); remaining > 0 {
		return ", and asks for a wait of " + remaining.String()
	}
	return ""
}

// serverOf names the server that a request went to.
func (r *registry) serverOf(request *http.Request) string {
	switch {
	case request == nil || request.URL.Host == r.host():
		return r.host()
	case request.Response != nil:
		return fmt.Sprintf("%s, to which %s redirects,", request.URL.Host, r.host())
	}
	return fmt.Sprintf("%s, the token server of %s,", request.URL.Host, r.host())
}

// describeAnswer gives the status and the registry's message. It leaves out other bodies, which may repeat a signed address.
func describeAnswer(answer *transport.Error) string {
	said := strings.TrimSpace(fmt.Sprintf("%d %s", answer.StatusCode, http.StatusText(answer.StatusCode)))
	if len(answer.Errors) == 0 || answer.Errors[0].Message == "" {
		return said
	}
	return fmt.Sprintf("%s: %.300s", said, oneLine(answer.Errors[0].Message))
}

// withoutQuery returns an error's text without the query of its address, which may have a signature in it.
func withoutQuery(err error) string {
	text := err.Error()
	if failed, ok := errors.AsType[*url.Error](err); ok {
		if _, query, found := strings.Cut(failed.URL, "?"); found {
			text = strings.ReplaceAll(text, "?"+query, "")
		}
	}
	return oneLine(text)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
