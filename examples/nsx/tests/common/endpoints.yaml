# What proxy.yaml gives.
apiVersion: nsx.vmware.com/v1alpha1
kind: NSXServiceAccount
metadata:
  name: guest
status:
  proxyEndpoints:
    addresses: [{ip: 192.0.2.10}]
    ports:
      - {name: rest-api, port: 10091, protocol: TCP}
      - {name: nsx-rpc-fwd-proxy, port: 10092, protocol: TCP}
