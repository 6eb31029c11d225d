nodesmith_program(nodesmith-fetch lib/nodesmith "reading from a cluster or a cloud"
                  MISSING ${MISSING_FOR_NETWORK} ${MISSING_FOR_AWS}
                  LINK nodesmith::aws nodesmith::kube nodesmith::net)
target_compile_definitions(nodesmith-fetch PRIVATE NODESMITH_VERSION="${PROJECT_VERSION}")
