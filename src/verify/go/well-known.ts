import { wellKnown } from "../packages/ecosystem.ts";

export const WELL_KNOWN = wellKnown(`
  github.com/BurntSushi/toml github.com/charmbracelet/bubbletea github.com/charmbracelet/lipgloss
  github.com/davecgh/go-spew github.com/fatih/color github.com/gin-gonic/gin github.com/go-chi/chi
  github.com/golang-jwt/jwt github.com/google/go-cmp github.com/google/uuid github.com/gorilla/mux
  github.com/gorilla/websocket github.com/inconshreveable/mousetrap github.com/joho/godotenv
  github.com/labstack/echo github.com/mattn/go-colorable github.com/mattn/go-isatty github.com/pkg/errors
  github.com/pmezard/go-difflib github.com/rs/zerolog github.com/shopspring/decimal github.com/sirupsen/logrus
  github.com/spf13/cobra github.com/spf13/pflag github.com/spf13/viper github.com/stretchr/testify
  github.com/urfave/cli go.uber.org/zap golang.org/x/crypto golang.org/x/exp golang.org/x/image golang.org/x/net
  golang.org/x/sync golang.org/x/sys golang.org/x/term golang.org/x/text golang.org/x/time gopkg.in/yaml.v2
  gopkg.in/yaml.v3`);
