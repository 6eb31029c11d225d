apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: capacitybuffers.autoscaling.x-k8s.io
spec:
  group: autoscaling.x-k8s.io
  scope: Namespaced
  names:
    kind: CapacityBuffer
    listKind: CapacityBufferList
    singular: capacitybuffer
    plural: capacitybuffers
    shortNames: [cb]
    categories: [autoscaling]
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Strategy, type: string, jsonPath: '.spec.provisioningStrategy'}
        - {name: PodTemplate, type: string, jsonPath: '.status.podTemplateRef.name'}
        - {name: Replicas, type: integer, jsonPath: '.status.replicas'}
        - {name: ConditionsType, type: string, jsonPath: '.status.conditions[*].type'}
        - {name: ConditionsStatus, type: string, jsonPath: '.status.conditions[*].status'}
        - {name: ConditionsReason, type: string, jsonPath: '.status.conditions[*].reason'}
        - {name: Age, type: date, jsonPath: '.metadata.creationTimestamp'}
      schema:
        openAPIV3Schema:
          description: Keeps room for pods that do not exist yet. Needs the gate CapacityBuffer.
          type: object
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              x-kubernetes-validations:
                - message: give podTemplateRef or scalableRef, not both
                  rule: "!has(self.scalableRef) || !has(self.podTemplateRef)"
                - message: podTemplateRef needs replicas or limits, to say how many pods
                  rule: has(self.replicas) || has(self.limits) || !has(self.podTemplateRef)
              properties:
                podTemplateRef:
                  description: A PodTemplate in this namespace, whose shape the spare pods have.
                  type: object
                  required: [name]
                  properties:
                    name: {type: string, minLength: 1}
                scalableRef:
                  description: A workload in this namespace, whose shape the spare pods have.
                  type: object
                  required: [kind, name]
                  properties:
                    apiGroup: {type: string}
                    kind: {type: string, minLength: 1}
                    name: {type: string, minLength: 1}
                replicas:
                  description: The number of spare pods.
                  type: integer
                  format: int32
                  minimum: 0
                percentage:
                  description: The number of spare pods, as a share of the workload's replicas.
                  type: integer
                  format: int32
                  minimum: 0
                limits:
                  description: The most that the spare pods may request together.
                  type: object
                  additionalProperties:
                    x-kubernetes-int-or-string: true
                    anyOf: [{type: integer}, {type: string}]
                    pattern: '^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][+-]?[0-9.]+)?$'
                provisioningStrategy: {type: string, default: buffer.x-k8s.io/active-capacity}
            status:
              type: object
              properties:
                replicas: {type: integer, format: int32, description: The number of spare pods that room is kept for.}
                provisioningStrategy: {type: string}
                podTemplateGeneration: {type: integer, format: int64}
                podTemplateRef:
                  type: object
                  required: [name]
                  properties:
                    name: {type: string, minLength: 1}
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, reason, message, lastTransitionTime]
                    properties:
                      type: {type: string, minLength: 1, maxLength: 316}
                      status: {type: string, enum: ["True", "False", Unknown]}
                      reason: {type: string, minLength: 1, maxLength: 1024}
                      message: {type: string, maxLength: 32768}
                      lastTransitionTime: {type: string, format: date-time}
                      observedGeneration: {type: integer, format: int64, minimum: 0}
