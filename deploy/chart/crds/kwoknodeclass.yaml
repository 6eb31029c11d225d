apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: kwoknodeclasses.karpenter.kwok.sh
spec:
  group: karpenter.kwok.sh
  scope: Cluster
  names:
    kind: KWOKNodeClass
    listKind: KWOKNodeClassList
    singular: kwoknodeclass
    plural: kwoknodeclasses
    shortNames: [kwoknc, kwokncs]
    categories: [karpenter]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          description: Settings for the simulated machines of the KWOK provider.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              properties:
                nodeRegistrationDelay:
                  description: The time from a launch until its Node appears, such as 30s.
                  type: string
                  pattern: '^([0-9]+[hms])+$'
            status:
              description: No controller writes this. A class has nothing to wait for, so it is ready by default.
              type: object
              default:
                conditions:
                  - {type: Ready, status: "True", reason: Ready, message: "", lastTransitionTime: "2024-01-01T01:01:01Z"}
              properties:
                conditions:
                  type: array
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
