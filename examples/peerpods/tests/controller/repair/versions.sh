#!/bin/sh
# Prints a line for each of the operator's objects, which changes when the object is written.
set -eu
list() {
	kubectl get "$1" --namespace "$NAMESPACE" --selector app.kubernetes.io/managed-by=peerpodconfig-operator \
		--no-headers --output "custom-columns=KIND:.kind,UID:.metadata.uid,VERSION:.metadata.$2"
}
list services,serviceaccounts,mutatingwebhookconfigurations,runtimeclasses resourceVersion
# Other controllers write the status of these.
list daemonsets,deployments,issuers.cert-manager.io,certificates.cert-manager.io generation
