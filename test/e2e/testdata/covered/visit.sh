#!/bin/sh
set -e
await() { kubectl wait pod -l app=server --timeout=2m --for "$1"; }
pod() { kubectl get pod -l app=server -o 'jsonpath={.items[0].metadata.name}'; }
visit() { kubectl get --raw "/api/v1/namespaces/default/pods/$(pod):8080/proxy/$1"; }

visit term
kubectl delete pod -l app=server --timeout=20s
await create && await condition=Ready
visit crash || true
await 'jsonpath={.status.containerStatuses[0].restartCount}=1' && await condition=Ready
visit last
