apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: proxy-several
spec:
  description: Of several proxies the oldest that has an address is chosen, and other Services cause no write.
  concurrent: false
  steps:
    - name: a proxy with an address beats an older one without
      try:
        - create:
            resource:
              apiVersion: v1
              kind: Service
              metadata:
                name: pending
                labels: {mgmt-proxy.antrea-nsx.vmware.com: ""}
              spec:
                type: LoadBalancer
                loadBalancerClass: example.com/by-hand
                ports: [{name: rest-api, port: 443}]
        - create: {file: ../common/proxy.yaml}
        - create: {file: ../common/account.yaml}
        - assert: {file: ../common/realized.yaml}
        - assert: {file: ../common/endpoints.yaml}
    - name: a newer proxy and an unrelated Service change nothing
      try:
        - script:
            content: kubectl get nsxserviceaccount guest -n "$NAMESPACE" -o 'jsonpath={.metadata.resourceVersion}'
            outputs: [{name: version, value: ($stdout)}]
        - create:
            resource:
              apiVersion: v1
              kind: Service
              metadata: {name: unrelated}
              spec: {type: LoadBalancer, ports: [{name: rest-api, port: 443}]}
        - create:
            resource:
              apiVersion: v1
              kind: Service
              metadata:
                name: standby
                labels: {mgmt-proxy.antrea-nsx.vmware.com: ""}
              spec: {type: LoadBalancer, loadBalancerIP: 192.0.2.9, ports: [{name: rest-api, port: 443}]}
        - assert:
            resource:
              apiVersion: v1
              kind: Service
              metadata: {name: standby}
              status: {loadBalancer: {ingress: [{ip: 192.0.2.9}]}}
        - assert:
            resource:
              apiVersion: nsx.vmware.com/v1alpha1
              kind: NSXServiceAccount
              metadata:
                name: guest
                resourceVersion: ($version)
                annotations: {seatrial/hold-for: 500ms}
    - name: the next takes over
      try:
        - delete: {file: ../common/proxy.yaml}
        - assert:
            resource:
              apiVersion: nsx.vmware.com/v1alpha1
              kind: NSXServiceAccount
              metadata: {name: guest}
              status:
                proxyEndpoints:
                  addresses: [{ip: 192.0.2.9}]
                  ports: [{name: rest-api, port: 443}]
    - name: endpoints that someone else wrote are put right
      try:
        - patch:
            subresource: status
            resource:
              apiVersion: nsx.vmware.com/v1alpha1
              kind: NSXServiceAccount
              metadata: {name: guest}
              status: {proxyEndpoints: {addresses: [{ip: 192.0.2.99}]}}
        - assert:
            resource:
              apiVersion: nsx.vmware.com/v1alpha1
              kind: NSXServiceAccount
              metadata: {name: guest}
              status:
                proxyEndpoints:
                  addresses: [{ip: 192.0.2.9}]
