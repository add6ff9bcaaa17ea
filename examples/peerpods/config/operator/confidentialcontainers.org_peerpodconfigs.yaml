---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: peerpodconfigs.confidentialcontainers.org
spec:
  group: confidentialcontainers.org
  names:
    kind: PeerPodConfig
    listKind: PeerPodConfigList
    plural: peerpodconfigs
    singular: peerpodconfig
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.inForce.limit
      name: Limit
      type: string
    - jsonPath: .status.selectedNodes
      name: Nodes
      type: integer
    - jsonPath: .status.daemonNodes
      name: Daemons
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: PeerPodConfig sets a cluster up for peer pods. Of several, in
          any namespaces, the oldest is in force.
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
            default: {}
            description: PeerPodConfigSpec says which nodes take peer pods, and how
              many.
            properties:
              cloudSecretName:
                default: peer-pods-secret
                description: CloudSecretName names the Secret, in this namespace,
                  whose keys become the daemon's environment.
                type: string
              configMapName:
                default: peer-pods-cm
                description: ConfigMapName names the ConfigMap, in this namespace,
                  whose keys become the daemon's environment.
                type: string
              instanceType:
                description: InstanceType has no effect. It is here so that existing
                  manifests apply.
                type: string
              limit:
                default: "1"
                description: Limit is the number of VM slots on each selected node,
                  from 0 to 2147483647.
                type: string
              nodeSelector:
                additionalProperties:
                  type: string
                default:
                  node.kubernetes.io/worker: ""
                description: NodeSelector holds the labels of the nodes that get slots
                  and the daemon. An empty one selects all.
                type: object
            type: object
          status:
            description: PeerPodConfigStatus says what the controller has put in force.
            properties:
              conditions:
                description: Conditions are Ready, Accepted, SlotsReady, SettingsFound,
                  DaemonReady, WebhookReady and RuntimeClassReady.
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
              daemonNodes:
                description: DaemonNodes counts the nodes on which the daemon is available.
                format: int32
                type: integer
              inForce:
                description: InForce is the last valid spec, which the controller
                  keeps to while the present one is invalid.
                properties:
                  cloudSecretName:
                    default: peer-pods-secret
                    description: CloudSecretName names the Secret, in this namespace,
                      whose keys become the daemon's environment.
                    type: string
                  configMapName:
                    default: peer-pods-cm
                    description: ConfigMapName names the ConfigMap, in this namespace,
                      whose keys become the daemon's environment.
                    type: string
                  instanceType:
                    description: InstanceType has no effect. It is here so that existing
                      manifests apply.
                    type: string
                  limit:
                    default: "1"
                    description: Limit is the number of VM slots on each selected
                      node, from 0 to 2147483647.
                    type: string
                  nodeSelector:
                    additionalProperties:
                      type: string
                    default:
                      node.kubernetes.io/worker: ""
                    description: NodeSelector holds the labels of the nodes that get
                      slots and the daemon. An empty one selects all.
                    type: object
                type: object
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              selectedNodes:
                description: SelectedNodes counts the nodes that match the selector
                  in force.
                format: int32
                type: integer
              setupCompleted:
                description: SetupCompleted is true while the condition Ready is.
                type: boolean
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
