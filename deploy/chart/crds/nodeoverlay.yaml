apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodeoverlays.karpenter.sh
spec:
  group: karpenter.sh
  scope: Cluster
  names:
    kind: NodeOverlay
    listKind: NodeOverlayList
    singular: nodeoverlay
    plural: nodeoverlays
    shortNames: [overlays]
    categories: [karpenter]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Age, type: date, jsonPath: '.metadata.creationTimestamp'}
        - {name: Weight, type: integer, priority: 1, jsonPath: '.spec.weight'}
      schema:
        openAPIV3Schema:
          description: Corrects the price or the capacity of some instance types. Needs the gate NodeOverlay.
          type: object
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              required: [requirements]
              x-kubernetes-validations:
                - message: give price or priceAdjustment, not both
                  rule: "!(has(self.price) && has(self.priceAdjustment))"
              properties:
                requirements:
                  description: The overlay applies to the offerings that meet all of these.
                  type: array
                  maxItems: 100
                  x-kubernetes-list-type: atomic
                  items:
                    type: object
                    required: [key, operator]
                    properties:
                      key:
                        description: A node label.
                        type: string
                        maxLength: 316
                        pattern: '^([a-z0-9]+((\.|-+)[a-z0-9]+)*/)?[A-Za-z0-9]+([-_.]+[A-Za-z0-9]+)*$'
                        x-kubernetes-validations:
                          - message: each node has a hostname of its own, so none can be required
                            rule: self != 'kubernetes.io/hostname'
                          - message: of the labels of karpenter.sh, only capacity-type and nodepool may be required
                            rule: >-
                              self in ['karpenter.sh/capacity-type', 'karpenter.sh/nodepool']
                              || !self.matches('^[^/]*karpenter[.]sh(/|$)')
                      operator:
                        type: string
                        enum: [In, NotIn, Exists, DoesNotExist, Gt, Gte, Lt, Lte]
                      values:
                        type: array
                        x-kubernetes-list-type: atomic
                        items: {type: string}
                    x-kubernetes-validations:
                      - message: In and NotIn need at least one value
                        rule: "!self.operator.endsWith('In') || has(self.values) && size(self.values) > 0"
                      - message: Gt, Gte, Lt and Lte need one value, a whole number that is not negative
                        rule: >-
                          !(self.operator in ['Gt', 'Gte', 'Lt', 'Lte'])
                          || has(self.values) && size(self.values) == 1 && int(self.values[0]) >= 0
                weight:
                  description: Where overlays overlap, the heaviest wins.
                  type: integer
                  format: int32
                  minimum: 1
                  maximum: 10000
                price:
                  description: The hourly price to use in place of the provider's.
                  type: string
                  pattern: '^[0-9]+(\.[0-9]+)?$'
                priceAdjustment:
                  description: A signed change to the provider's price, such as +0.05 or -20%.
                  type: string
                  pattern: '^(\+[0-9]*\.?[0-9]+%?|-[0-9]*\.?[0-9]+|-(100|[0-9][0-9]?(\.[0-9]+)?)%)$'
                capacity:
                  description: Extended resources that the nodes will have.
                  type: object
                  additionalProperties:
                    x-kubernetes-int-or-string: true
                    anyOf: [{type: integer}, {type: string}]
                    pattern: '^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][+-]?[0-9.]+)?$'
                  x-kubernetes-validations:
                    - message: an overlay cannot change cpu, memory, ephemeral-storage or pods
                      rule: "!['cpu', 'memory', 'ephemeral-storage', 'pods'].exists(name, name in self)"
            status:
              type: object
              properties:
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
