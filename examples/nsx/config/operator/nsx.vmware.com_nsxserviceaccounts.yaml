---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: nsxserviceaccounts.nsx.vmware.com
spec:
  group: nsx.vmware.com
  names:
    kind: NSXServiceAccount
    listKind: NSXServiceAccountList
    plural: nsxserviceaccounts
    singular: nsxserviceaccount
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.proxyEndpoints.addresses[0].ip
      name: Proxy
      type: string
    - jsonPath: .status.reason
      name: Reason
      type: string
    - jsonPath: .status.clusterID
      name: Cluster ID
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          NSXServiceAccount gives a guest cluster an identity on an NSX Manager, and
          tells it where the management proxy is.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: NSXServiceAccountSpec is what the user asks for.
            properties:
              enableCertRotation:
                description: |-
                  EnableCertRotation makes the certificate last 365 days, not 3,650, and
                  renews it in the last 7. It needs NSX 4.1.3.
                type: boolean
              vpcName:
                description: VPCName is accepted so that existing manifests apply.
                  It has no effect.
                type: string
            type: object
          status:
            description: NSXServiceAccountStatus is what a guest cluster needs to
              reach NSX.
            properties:
              clusterID:
                description: ClusterID is the node ID that NSX gave the control plane.
                type: string
              clusterName:
                description: ClusterName names the identity and the control plane
                  on NSX.
                type: string
              conditions:
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              nsxManagers:
                description: NSXManagers are the addresses that the operator is configured
                  with.
                items:
                  type: string
                type: array
              phase:
                description: Phase is the outcome of the last attempt to realize an
                  account.
                enum:
                - realized
                - failed
                type: string
              proxyEndpoints:
                description: ProxyEndpoints is absent while there is no management
                  proxy.
                properties:
                  addresses:
                    items:
                      description: ProxyAddress is one ingress of the proxy's load
                        balancer.
                      properties:
                        hostname:
                          type: string
                        ip:
                          type: string
                      type: object
                    type: array
                  ports:
                    items:
                      description: ProxyPort is one port of the proxy.
                      properties:
                        name:
                          type: string
                        port:
                          format: int32
                          type: integer
                        protocol:
                          type: string
                      required:
                      - name
                      - port
                      - protocol
                      type: object
                    type: array
                type: object
              reason:
                description: 'Reason is "Success", or "Error: " and the cause.'
                type: string
              secrets:
                description: Secrets hold the identity's certificate and key, and
                  NSX's CA.
                items:
                  description: SecretReference names a Secret.
                  properties:
                    name:
                      type: string
                    namespace:
                      type: string
                  required:
                  - name
                  - namespace
                  type: object
                type: array
              vpcPath:
                description: VPCPath is the VPC on which the identity has its role.
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
