#!/bin/sh
# Prints, as one JSON mapping, the objects that the NSX simulator holds for the accounts in $NAMESPACE.
# It reads them directly, not through the search, and leaves out what differs from run to run.
set -eu

exec kubectl get --raw "/api/v1/namespaces/nsx-system/services/nsx-simulator:control/proxy/summary/${NAMESPACE:?set it to the namespace of the accounts}"
