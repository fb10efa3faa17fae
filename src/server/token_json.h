#pragma once

#include "render/json_values.h"
#include "store/accounts.h"

namespace runmeter {

inline Json token_json(const Token& token) {
  return {{"id", token.id},
          {"role", name_of(token.role)},
          {"name", text_or_null(token.name)},
          {"user", text_or_null(token.user)},
          {"project", text_or_null(token.project)},
          {"node", text_or_null(token.node)},
          {"session", token.purpose != Purpose::bearer},
          {"created_at", format_utc(token.created_us)},
          {"expires_at", time_or_null(token.expires_us.value_or(0))}};
}

inline Json tokens_json(Database& database) {
  auto tokens = Json::array();
  for (const auto& token : list_tokens(database)) tokens.push_back(token_json(token));
  return {{"tokens", tokens}};
}

}  // namespace runmeter
