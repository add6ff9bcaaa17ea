apiVersion: v1
kind: Service
metadata:
  name: proxy
  labels: {mgmt-proxy.antrea-nsx.vmware.com: ""}
spec:
  type: LoadBalancer
  loadBalancerIP: 192.0.2.10
  ports:
    - {name: rest-api, port: 10091}
    - {name: nsx-rpc-fwd-proxy, port: 10092}
    - {name: metrics, port: 9090}
