#!/bin/sh
# Prints every object of $KUBECONFIG's cluster, but those that Kubernetes makes as it goes.
set -eu
kinds=$(kubectl api-resources --verbs=list -o name | grep -vE '^(events|componentstatuses|endpoints$|certificatesigningrequests|.*metrics.k8s.io$)' | paste -sd, -)
kubectl get "$kinds" -A --no-headers -o custom-columns=KIND:.kind,NAMESPACE:.metadata.namespace,NAME:.metadata.name | tr -s ' ' | sort
