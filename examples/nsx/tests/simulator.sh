#!/bin/sh
# Steers the NSX simulator through the API server's proxy, and prints its state as JSON.
# It acts on the account $ACCOUNT, by default "guest", in $NAMESPACE; with --all, on everything.
set -eu

account="demo-$NAMESPACE-${ACCOUNT:-guest}"
if [ "$1" = --all ]; then
	account=
	shift
fi

url() { echo "/api/v1/namespaces/nsx-system/services/nsx-simulator:control/proxy/$1?account=$account"; }
post() { printf '%s' "$2" | kubectl create --raw "$(url "$1")" -f -; }

case $1 in
state) kubectl get --raw "$(url state)" ;;
set) post settings "$2" ;;
fault) post faults "$2" ;;
await-hits) kubectl get --raw "$(url "await/hits/$2")" ;;
clear) kubectl delete --raw "$(url faults)" ;;
plant)
	post objects "{\"nsx-op/cluster\": \"$2\", \"nsx-op/nsx_service_account_uid\": \"$3\",
		\"nsx-op/namespace\": \"$NAMESPACE\", \"nsx-op/nsx_service_account_name\": \"${ACCOUNT:-guest}\"}"
	;;
freeze-search) post search/freeze '{}' ;;
refresh-search) post search/refresh '{}' ;;
erase) kubectl delete --raw "$(url objects)" ;;
await-objects) kubectl get --raw "$(url "await/objects/$2")" ;;
expire-sessions) kubectl delete --raw "$(url sessions)" ;;
*)
	echo "simulator.sh: unknown command $1" >&2
	exit 2
	;;
esac
