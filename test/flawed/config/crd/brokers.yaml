apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: brokers.flawed.example.com
spec:
  group: flawed.example.com
  names: {kind: Broker, listKind: BrokerList, plural: brokers, singular: broker}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Ready, type: integer, jsonPath: .status.readyReplicas}
      schema:
        openAPIV3Schema:
          description: A Broker is a message broker.
          type: object
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata:
              type: object
              properties:
                name: {type: string, maxLength: 50, pattern: "^[a-z]([-a-z0-9]*[a-z0-9])?$"}
            spec:
              type: object
              properties:
                replicas:
                  description: The number of pods. Zero stops the broker.
                  type: integer
                  format: int32
                  minimum: 0
                  maximum: 5
                  default: 1
                logLevel:
                  description: How much the broker logs.
                  type: string
                  enum: [debug, info, error]
                  default: info
                metrics:
                  description: Whether the broker's metrics get a Service.
                  type: boolean
                resources:
                  description: What each pod requests.
                  type: object
                  properties:
                    memory:
                      description: A quantity, such as 64Mi.
                      type: string
                      maxLength: 20
                settings:
                  description: The broker's settings. A change restarts the pods.
                  type: object
                  maxProperties: 32
                  additionalProperties: {type: string, maxLength: 1024}
                  x-kubernetes-validations:
                    - rule: self.all(key, key.matches('^[a-zA-Z0-9][-._a-zA-Z0-9]{0,62}$'))
                      message: a key has up to 63 letters, digits, dashes, dots and underscores
                topics:
                  description: The topics, each of which is declared in a ConfigMap.
                  type: array
                  maxItems: 8
                  x-kubernetes-list-type: set
                  items: {type: string, maxLength: 63, pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
            status:
              type: object
              properties:
                observedGeneration: {type: integer, format: int64}
                phase: {type: string, enum: [Progressing, Ready, Failed]}
                message: {type: string}
                readyReplicas: {type: integer, format: int32}
                id:
                  description: The name of the ConfigMap that identifies the broker to its peers.
                  type: string
